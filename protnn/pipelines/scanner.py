"""Finding the helices of whole proteins with a classifier of windows."""

import torch
from torch import Tensor

from protnn.batch import SequenceBatch, Windows
from protnn.errors import InputError
from protnn.functional.grammar import Grammar
from protnn.kernels import best_path, path_sums
from protnn.pipelines.sequence_model import SequenceModel, SequencePredictor
from protnn.pipelines.topology import TopologyPredictor
from protnn.topology import Region

_FEATURES_AT_ONCE = 1 << 20
_LOOP, _EDGE, _CENTRE = range(3)
_VOTERS = 5


class HelixScanner(TopologyPredictor):
    """Slides a loop-or-helix classifier along proteins, and picks the best set of windows that do not overlap.

    A helix scores the mean log-odds of the windows centred on its middle five residues, less `margin`. The margin
    stands for how rare helices are in whole proteins, which a classifier trained on balanced classes never saw.
    It knows no sides, strands or signal peptides: its labels are M and L.
    """

    roles = "LMM"
    regions = (Region.LOOP, Region.HELIX)
    moves: Tensor
    jumps: Tensor
    channels: Tensor

    def __init__(self, classifier: SequencePredictor, margin: float = 3.0) -> None:
        if classifier.window is None or classifier.classes != ["loop", "helix"]:
            raise InputError("only a classifier trained on loop and helix windows can scan proteins")
        super().__init__(classifier=classifier, margin=margin)
        self.classifier, self.margin, self.window = classifier, margin, classifier.window
        if isinstance(classifier, SequenceModel) and classifier.in_context:
            self.residues_at_once = 1 << 12
        # A little shorter than the window, because neighbouring helices often share theirs.
        length = max(_VOTERS + 2, self.window * 9 // 10)
        grammar = Grammar()
        grammar.loop(_LOOP, step=False, start=True, end=True)
        for place in range(length):
            grammar.add(_CENTRE if abs(place - length // 2) <= _VOTERS // 2 else _EDGE)
        grammar.link(grammar.loop(_LOOP, end=True), 1)
        legal, jumps, channels = grammar.tensors()
        for name, table in {"moves": legal.log(), "jumps": jumps, "channels": channels}.items():
            self.register_buffer(name, table.to(classifier.device), persistent=False)
        self.train(classifier.training)

    def log_odds(self, batch: SequenceBatch) -> Tensor:
        """For each residue, of the window centred on it, which is shifted inward at a protein's ends."""
        codes, width = batch.codes, self.window
        if len(codes) < width:
            return self.moves.new_full(codes.shape, -torch.inf)
        owners = batch.owners()
        first, last = batch.offsets[owners], batch.offsets[owners + 1] - width
        starts = (torch.arange(len(codes), device=codes.device) - width // 2).clamp(first, last).clamp(min=0)
        if isinstance(model := self.classifier, SequenceModel) and model.in_context:
            features = model.encoder.in_context(batch, starts, torch.full_like(starts, width))
            helix = model.from_features(features)[:, 1]
        else:
            # The batch is scanned as one long protein; the windows that span two are then never looked up.
            step = max(width, _FEATURES_AT_ONCE // model.features_used)
            pieces = (
                codes[start : start + step + width - 1] for start in range(0, len(codes) - width + 1, step)
            )
            helix = torch.cat([model(Windows.over(piece, width))[:, 1] for piece in pieces])[starts]
        return helix.float().logit(1e-3).where(first <= last, -torch.inf)

    def decode(self, batch: SequenceBatch, posteriors: bool) -> tuple[Tensor, Tensor | None]:
        scores = torch.nn.functional.pad(
            (self.log_odds(batch)[:, None] - self.margin) / _VOTERS, (_CENTRE, 0)
        )
        chain = batch.offsets, self.moves, self.jumps, self.channels
        if not posteriors:
            return best_path(scores, *chain), None
        # Many placements of one helix add up, so each is charged for that, or a weak helix would look likely.
        scores_of_one = (
            scores - scores.new_tensor([0, 0, 1.0]) * scores.new_tensor(self.window).log() / _VOTERS
        )
        loop = path_sums(scores_of_one, *chain)[1][:, _LOOP].clamp(0, 1)
        return best_path(scores, *chain), torch.stack([loop, 1 - loop])
