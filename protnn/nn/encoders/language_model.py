"""Running ESM-2 (Lin et al. 2023, doi:10.1126/science.ade2574) over proteins of any length."""

import hashlib
import threading
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from protnn.alphabet import RESIDUES
from protnn.errors import InputError

LONGEST_PIECE, _OVERLAP = 1022, 200  # it was trained on 1,024 tokens
IN_USE = threading.Lock()
"""Held to load or run a shared model, which keeps state for the length that it last saw."""


def transformers() -> Any:
    try:
        import transformers
    except ImportError:
        raise InputError("ESM-2 needs the extra esm; in protnn's folder, run: pip install '.[esm]'") from None
    return transformers


def load_part(kind: str, source: str, **options: Any) -> Any:
    """Load a transformers class from a folder or the hub, quietly, and from the local cache if it is there."""
    library = transformers()
    logging, source = (
        library.utils.logging,
        str(Path(source).expanduser()) if source.startswith("~") else source,
    )
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()  # it reports the masked-language head, which is left out on purpose
    try:
        try:
            logging.disable_progress_bar()
            return getattr(library, kind).from_pretrained(source, local_files_only=True, **options)
        except (OSError, TypeError):
            return getattr(library, kind).from_pretrained(source, **options)
    except (OSError, ValueError) as error:
        cause = " ".join(str(error).split())[:200]
        raise InputError(
            f"{source}: not an ESM-2 folder, nor reachable on the Hugging Face hub ({cause})"
        ) from None
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()


class LanguageModel(nn.Module):
    """Maps the codes of sequences to the hidden states of `layers`, side by side, for each residue."""

    tokens: Tensor

    def __init__(self, source: str) -> None:
        super().__init__()
        with torch.random.fork_rng(devices=[]):
            self.esm = load_part("EsmModel", source, add_pooling_layer=False, use_safetensors=True)
        vocabulary = load_part("EsmTokenizer", source).get_vocab()
        tokens = [vocabulary[token] for token in (*RESIDUES, "X", "<cls>", "<eos>", "<pad>")]
        self.register_buffer("tokens", torch.tensor(tokens), persistent=False)
        self._fingerprint = ""

    @property
    def fingerprint(self) -> str:
        """Of the weights themselves, because a name or a folder can come to mean other weights."""
        if not self._fingerprint:
            digest = hashlib.sha256()
            for weight in self.esm.parameters():
                digest.update(weight.detach().cpu().reshape(-1).view(torch.uint8).numpy().data)
            self._fingerprint = digest.hexdigest()
        return self._fingerprint

    def forward(self, sequences: Sequence[Tensor], layers: Sequence[int]) -> list[Tensor]:
        """Long proteins go in overlapping pieces, and each residue is taken from the piece it is deepest in."""
        spans = [list(_pieces(len(codes))) for codes in sequences]
        pieces = [
            codes[start:end] for codes, each in zip(sequences, spans, strict=True) for start, end, _ in each
        ]
        states: dict[int, Tensor] = {}
        for group in self._batches([len(piece) for piece in pieces]):
            states.update(zip(group, self._run([pieces[index] for index in group], layers), strict=True))
        in_order = (states.pop(index) for index in range(len(pieces)))
        return [torch.cat([next(in_order)[kept] for _, _, kept in each]) for each in spans]

    def _batches(self, lengths: list[int]) -> Iterator[list[int]]:
        """A CPU gains nothing by padding, so there only pieces of one length go together."""
        step, budget = (1, 1024) if self.tokens.is_cpu else (32, 32_768)
        order = sorted(range(len(lengths)), key=lengths.__getitem__)
        for size, members in groupby(order, lambda index: lengths[index] // step):
            group, count = list(members), max(1, budget // ((size + 1) * step + 1))
            yield from (group[start : start + count] for start in range(0, len(group), count))

    def _run(self, pieces: list[Tensor], layers: Sequence[int]) -> list[Tensor]:
        first, last, blank = range(len(self.tokens) - 3, len(self.tokens))
        framed = [nn.functional.pad(piece.long(), (1, 0), value=first) for piece in pieces]
        framed = [nn.functional.pad(piece, (0, 1), value=last) for piece in framed]
        codes = nn.utils.rnn.pad_sequence(framed, True, blank).to(self.tokens.device)
        output = self.esm(self.tokens[codes], (codes != blank).long(), output_hidden_states=True)
        # Inner layers are normalised as the last one is, so that they can be mixed.
        inner = output.hidden_states[:-1]
        states = [
            output.last_hidden_state
            if layer in (-1, len(inner))
            else nn.functional.layer_norm(state := output.hidden_states[layer], state.shape[-1:])
            for layer in layers
        ]
        return [row[1 : len(piece) + 1] for row, piece in zip(torch.cat(states, -1), pieces, strict=True)]


def _pieces(length: int) -> Iterator[tuple[int, int, slice]]:
    """The start and end of each piece, and the part of it that is kept."""
    count = max(1, -(-(length - _OVERLAP) // (LONGEST_PIECE - _OVERLAP)))
    cuts = [(length - _OVERLAP) * piece // count for piece in range(count + 1)]
    for piece in range(count):
        kept = slice(_OVERLAP // 2 if piece else 0, -_OVERLAP // 2 if piece < count - 1 else None)
        yield cuts[piece], cuts[piece + 1] + _OVERLAP, kept


def frozen(source: str, device: torch.device) -> LanguageModel:
    """One copy for all the encoders that use it."""
    with IN_USE, torch.inference_mode(False):
        return _frozen(source, device)


@lru_cache(2)
def _frozen(source: str, device: torch.device) -> LanguageModel:
    return LanguageModel(source).requires_grad_(False).eval().to(device)
