"""The proteins that are possible, as a chain of states for `kernels.chain`."""

import re
from dataclasses import dataclass, field
from functools import cache

import torch
from torch import Tensor

from protnn.kernels.chain import END, JUMP, START, STEP

HELIX_LENGTHS = 13, 28
STRAND_LENGTHS = 5, 12
LONGEST_SIGNAL = 80

ROLES = "IOPMBnhc"
"""What a state stands for: a `Region` letter, or the n-, h- or c-region of a signal peptide."""

CHANNELS = {
    "inside": "I",
    "outside": "O",
    "periplasm": "P",
    **{
        f"{way} {kind} {part}": role
        for kind, role in (("helix", "M"), ("strand", "B"))
        for way in ("outward", "inward")
        for part in ("start", "body", "end")
    },
    "n-region": "n",
    "h-region": "h",
    "c-region": "c",
    "cleavage": "c",
}
"""The scores that states read, and the role of each."""

PARTS = [
    list(CHANNELS).index(re.sub("(body|end)$", "start", name).replace("cleavage", "c-region"))
    for name in CHANNELS
]
"""For each channel, the one that stands for its whole segment, direction included."""

LOOP_CHANNELS = 3
"""The leading channels. They score 0 on every side, because a score that adds up along a loop would flip whole
proteins; the direction of each helix carries the side instead."""


@dataclass
class Grammar:
    """States in a row. Each may be entered by a step from the one before and by a jump from one other."""

    channels: list[int] = field(default_factory=list)
    jumps: list[int] = field(default_factory=list)
    moves: list[tuple[int, int]] = field(default_factory=list)

    def add(
        self,
        channel: int,
        *,
        step: bool = True,
        jump: int | None = None,
        start: bool = False,
        end: bool = False,
    ) -> int:
        state = len(self.channels)
        self.channels.append(channel)
        self.jumps.append(state)
        self.moves += [(move, state) for move, legal in ((STEP, step), (START, start), (END, end)) if legal]
        if jump is not None:
            self.link(jump, state)
        return state

    def loop(self, channel: int, *, step: bool = True, start: bool = False, end: bool = False) -> int:
        """Add a state that may repeat."""
        return self.add(channel, step=step, jump=len(self.channels), start=start, end=end)

    def link(self, source: int, target: int) -> None:
        self.jumps[target] = source
        self.moves.append((JUMP, target))

    def crossing(self, channel: int, lengths: tuple[int, int]) -> int:
        """Add a membrane segment that reads `channel` and the two after it, and give its first state.

        Its second state may jump ahead, so that each length has one path, and a learned score of its own.
        """
        shortest, longest = lengths
        first, second = self.add(channel), self.add(channel + 1)
        for place in range(2, longest):
            shortcut = 2 < place <= 2 + longest - shortest
            self.add(channel + 1 + (place == longest - 1), jump=second if shortcut else None)
        return first

    def tensors(self) -> tuple[Tensor, Tensor, Tensor]:
        """Which moves are legal, `(4, states)`; the source of each state's jump; and each state's channel."""
        legal = torch.zeros(4, len(self.channels), dtype=torch.bool)
        legal[tuple(torch.tensor(self.moves).T)] = True
        return legal, torch.tensor(self.jumps), torch.tensor(self.channels)


@cache
def topology_grammar() -> Grammar:
    """A signal peptide comes first if at all, loops part the crossings, and the sides alternate.

    A protein with neither signal nor crossing lies inside. A barrel has two or more strands and no helix.
    """
    grammar, channel = Grammar(), list(CHANNELS).index
    inside, outside, periplasm = range(LOOP_CHANNELS)

    grammar.loop(inside, step=False, start=True, end=True)
    outward = grammar.crossing(channel("outward helix start"), HELIX_LENGTHS)
    grammar.loop(outside, end=True)
    inward = grammar.crossing(channel("inward helix start"), HELIX_LENGTHS)
    grammar.link(grammar.loop(inside, end=True), outward)

    outer_terminus = grammar.loop(outside, step=False, start=True)
    grammar.loop(channel("n-region"), step=False, start=True)
    for _ in range(5):
        grammar.add(channel("h-region"))
    grammar.loop(channel("h-region"))
    grammar.loop(channel("c-region"))
    grammar.add(channel("c-region"))
    cleavage = grammar.add(channel("cleavage"))
    grammar.loop(outside, end=True)
    grammar.link(grammar.add(channel("inward helix start"), jump=outer_terminus), inward + 1)

    grammar.add(periplasm, step=False, jump=cleavage)
    grammar.loop(periplasm, start=True)
    grammar.crossing(channel("outward strand start"), STRAND_LENGTHS)
    grammar.loop(outside)
    returning = grammar.crossing(channel("inward strand start"), STRAND_LENGTHS)
    grammar.loop(periplasm, end=True)
    grammar.crossing(channel("outward strand start"), STRAND_LENGTHS)
    grammar.link(grammar.loop(outside, end=True), returning)
    return grammar
