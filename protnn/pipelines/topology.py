"""From sequences to `Topology` objects."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, islice, pairwise

import torch
from torch import Tensor

from protnn.batch import SequenceBatch
from protnn.functional.grammar import ROLES
from protnn.io import Record
from protnn.io.inputs import Sequences, as_records, in_chunks
from protnn.kernels.threads import side_by_side
from protnn.nn import TopologyDecoder, TopologyNetwork
from protnn.nn.base import Module, scaled_to
from protnn.nn.encoders.esm import holds_language_model
from protnn.nn.topology_network import GAP
from protnn.topology import Region, Topology

_SIGNAL_PARTS = bytes.maketrans(b"nhc", b"SSS")


class TopologyPredictor(Module):
    """Any model that labels every residue of a protein."""

    roles: str
    """The letters that the indices from `decode` stand for."""

    regions: tuple[Region, ...]
    """What the model can tell apart: the rows of the posteriors from `decode`."""

    residues_at_once, bytes_per_residue = 1 << 17, 2000

    def decode(self, batch: SequenceBatch, posteriors: bool) -> tuple[Tensor, Tensor | None]:
        """uint8 `(residues,)` indexing `roles`, and if asked `(regions, residues)`."""
        raise NotImplementedError

    def predict(
        self,
        sequences: Sequences,
        *,
        posteriors: bool = False,
        remove_gaps: bool = False,
        allow_nucleotides: bool = False,
    ) -> list[Topology]:
        """The topology of each sequence. `posteriors` adds probabilities and confidences."""
        records = as_records(sequences, remove_gaps=remove_gaps, allow_nucleotides=allow_nucleotides)
        return list(self.stream(records, posteriors=posteriors))

    def stream(self, records: Iterable[Record], *, posteriors: bool = False) -> Iterator[Topology]:
        """Like `predict` for the records of a reader, in memory that does not grow with their number."""
        jobs = (partial(self.predict_chunk, chunk, posteriors) for chunk in self.chunks(records))
        # A chunk to each thread scales better than sharing out each small operation.
        apart = self.device.type == "cpu" and not self.training and not holds_language_model(self)
        while group := list(islice(jobs, torch.get_num_threads() if apart else 1)):
            yield from chain.from_iterable(side_by_side(group))

    def chunks(self, records: Iterable[Record]) -> Iterator[list[Record]]:
        return in_chunks(records, scaled_to(self.device, self.residues_at_once, self.bytes_per_residue), GAP)

    def predict_chunk(self, records: list[Record], posteriors: bool) -> list[Topology]:
        batch = SequenceBatch.from_records(records)
        with self.predicting():
            path, shares = self.decode(batch.send(self.device), posteriors)
        roles = path.cpu().numpy().tobytes().translate(self.roles.encode().ljust(256))
        labels = roles.translate(_SIGNAL_PARTS).decode()
        rows = None if shares is None else list(zip(self.regions, shares.float().cpu().numpy(), strict=True))
        found = []
        for record, (start, end) in zip(records, pairwise(batch.offsets.tolist()), strict=True):
            core = None
            if roles.startswith(b"n", start, end):
                core = roles.index(b"h", start) - start, roles.index(b"c", start) - start
            probabilities = rows and {region: row[start:end] for region, row in rows}
            found.append(Topology(*record, labels[start:end], "", core, probabilities or None))
        return found


class TopologyModel(TopologyPredictor):
    """A network that scores residues and the decoder that it was trained with. Calling it gives the scores."""

    name = "topology"
    roles = ROLES
    regions = (*map(Region, ROLES[:-3]), Region.SIGNAL)

    def __init__(self, network: TopologyNetwork) -> None:
        super().__init__(network=network)
        self.network, self.decoder = network, TopologyDecoder()

    def forward(self, batch: SequenceBatch) -> Tensor:
        return self.network.score(batch)

    def decode(self, batch: SequenceBatch, posteriors: bool) -> tuple[Tensor, Tensor | None]:
        return self.decode_scores(self(batch), batch.offsets, posteriors)

    def decode_scores(
        self, scores: Tensor, offsets: Tensor, posteriors: bool
    ) -> tuple[Tensor, Tensor | None]:
        return self.decoder(scores, offsets), by_region(
            self.decoder.posteriors(scores, offsets)
        ) if posteriors else None


def by_region(by_role: Tensor) -> Tensor:
    """`(regions, residues)`, with the three parts of a signal peptide as one."""
    return torch.cat([by_role.T[:-3], by_role.T[-3:].sum(0, True)])
