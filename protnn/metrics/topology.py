"""The two rules of `functional.scoring` as torchmetrics classes."""

from collections import Counter
from collections.abc import Iterable, Mapping

import torch
from torch import Tensor
from torchmetrics import Metric

from protnn.functional.scoring import SEGMENT_SCORES, WHOLE_SCORES, tally_topology


class _Shares(Metric):
    """Scores that are each one count over another. A score of no cases is NaN."""

    full_state_update = False
    scores: Mapping[str, tuple[str, str]]
    counts: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.add_state("counts", torch.zeros(len(self.scores), 2, dtype=torch.int64), dist_reduce_fx="sum")

    def update(self, predictions: Iterable[str], truths: Iterable[str]) -> None:
        """Each protein is a string of `Region` letters."""
        tally = Counter[str]()
        for prediction, truth in zip(predictions, truths, strict=True):
            tally.update(tally_topology(truth, prediction))
        self.counts += self.counts.new_tensor([[tally[key] for key in keys] for keys in self.scores.values()])

    def compute(self) -> dict[str, Tensor]:
        return dict(zip(self.scores, self.counts[:, 0] / self.counts[:, 1], strict=True))


class WholeTopologyAccuracy(_Shares):
    """For each type of protein, the share that is wholly right by DeepTMHMM's rule.

    >>> WholeTopologyAccuracy()(["IMMMMMO", "IIIIIII"], ["IMMMMMO", "IMMMMMO"])["TM"]
    tensor(0.5000)
    """

    scores = WHOLE_SCORES


class SegmentScores(_Shares):
    """Recall and precision of helices and strands by TMbed's rule, and the shares of proteins that are found."""

    scores = SEGMENT_SCORES
