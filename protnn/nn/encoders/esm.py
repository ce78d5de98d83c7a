"""ESM-2 as an encoder."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from protnn.alphabet import UNKNOWN
from protnn.batch import SequenceBatch
from protnn.errors import InputError, check_choice, check_whole
from protnn.functional.residues import Residues
from protnn.io.cache import DiskCache
from protnn.nn.base import has_bfloat16
from protnn.nn.encoders.base import ResidueEncoder
from protnn.nn.encoders.language_model import IN_USE, LanguageModel, frozen, load_part

_RESIDUES_AT_ONCE = 1 << 13


class ESM2(ResidueEncoder):
    """The hidden states of the protein language model ESM-2, for each residue or pooled.

    Lin et al. 2023, doi:10.1126/science.ade2574. It needs the extra `esm`.

    model: a name on the Hugging Face hub, or a folder.
    layers: which to join, from 1; -1 is the last.
    precision: "float32", "bfloat16", or "auto" for bfloat16 where the hardware has it.
    cache: keep features on disk, by the model's weights and the sequence.
    trainable: make the language model part of this module, to be trained and saved with it.
    width: of one layer; looked up if it is not given.

    >>> ESM2("facebook/esm2_t6_8M_UR50D", pooling="mean")(["MKTAYIAK"]).shape  # doctest: +SKIP
    torch.Size([1, 320])
    """

    name = "esm2"
    sees_context = True

    def __init__(
        self,
        model: str = "facebook/esm2_t12_35M_UR50D",
        layers: Sequence[int] = (-1,),
        length: int | None = None,
        pooling: str | None = None,
        precision: str = "float32",
        cache: bool = True,
        trainable: bool = False,
        width: int | None = None,
    ) -> None:
        check_choice("precision", precision, ("float32", "bfloat16", "auto"))
        self.layers = [layers] if isinstance(layers, int) else list(layers)
        if width is None:
            config = load_part("EsmConfig", str(model))
            width, depth = config.hidden_size, config.num_hidden_layers
            if not self.layers or not all(
                isinstance(each, int) and abs(each) <= depth for each in self.layers
            ):
                raise InputError(f"{model} has the layers 1 to {depth}, not {self.layers}")
        check_whole("the number of features", width * len(self.layers), 1, 200_000)
        columns = [
            f"{'last' if layer == -1 else f'layer{layer}'}.{i}" for layer in self.layers for i in range(width)
        ]
        options: dict[str, Any] = {
            "model": str(model),
            "layers": self.layers,
            "precision": precision,
            "width": width,
        }
        super().__init__(columns, length, pooling, **options, cache=cache, trainable=trainable)
        self.backbone = LanguageModel(str(model)) if trainable else None

    def encode(self, batch: SequenceBatch, dtype: torch.dtype) -> Any:
        if not self.pooling or self.backbone is not None or not len(batch):
            return super().encode(batch, dtype)
        return torch.cat(self.embed(batch, self.pooling)).to(batch.device, dtype)

    def encode_residues(self, batch: SequenceBatch, dtype: torch.dtype) -> Residues:
        if not len(batch):
            states = [batch.codes.new_empty(0, self.options["width"] * len(self.layers))]
        elif self.backbone is None:
            states = self.embed(batch)
        else:
            states = self.backbone(batch.codes.split(batch.lengths.tolist()), self.layers)
        return Residues(torch.cat(states).to(batch.device, dtype), batch.codes != UNKNOWN, batch.offsets)

    @torch.no_grad()
    def embed(self, batch: SequenceBatch, pooling: str | None = None) -> list[Tensor]:
        """The frozen model's rows for each sequence, on the CPU; float16 unless the precision is float32."""
        model, precision = frozen(self.options["model"], batch.device), self.options["precision"]
        low = has_bfloat16(batch.device) if precision == "auto" else precision == "bfloat16"
        sequences, stored = (
            batch.codes.cpu().split(batch.lengths.tolist()),
            torch.float16 if low else torch.float32,
        )
        cache = DiskCache("esm2") if self.options["cache"] else None
        recipe = repr((cache and model.fingerprint, self.layers, low, pooling)).encode()
        keys, width = (
            [codes.numpy().tobytes() for codes in sequences],
            self.options["width"] * len(self.layers),
        )
        found: dict[bytes, Tensor] = {}
        if cache:
            hits = ((key, cache.get(recipe, key)) for key in set(keys))
            found = {key: torch.frombuffer(hit, dtype=stored).view(-1, width) for key, hit in hits if hit}
        # From the longest down, so that neighbours batch well and memory peaks at the start.
        missing = sorted(
            {key: each for key, each in zip(keys, sequences, strict=True) if key not in found}.items(),
            key=lambda item: len(item[0]),
        )
        while missing:
            group = [
                missing.pop()
                for _ in range(min(len(missing), 1 + _RESIDUES_AT_ONCE // (len(missing[-1][0]) + 2)))
            ]
            with IN_USE, torch.autocast(batch.device.type, torch.bfloat16, enabled=low):
                states = model([codes for _, codes in group], self.layers)
            for (key, codes), rows in zip(group, states, strict=True):
                rows = rows.cpu()
                if pooling:
                    rows = Residues(rows, codes != UNKNOWN, torch.tensor([0, len(codes)])).pooled(pooling)
                found[key] = rows.to(stored).contiguous()
                if cache:
                    cache.put(found[key].numpy().tobytes(), recipe, key)
        return [found[key] for key in keys]


def holds_language_model(model: torch.nn.Module) -> bool:
    """One runs a call at a time, and is large enough to use every thread by itself."""
    return any(isinstance(part, ESM2) for part in model.modules())
