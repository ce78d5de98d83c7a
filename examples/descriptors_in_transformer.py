"""Fixed-length descriptors joined to a small transformer's own features."""

import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader

import protnn
from protnn.training.datasets import starter
from protnn.training.windows import cut_segments


class Joined(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.residues = protnn.encoder("one_hot")
        self.descriptors = protnn.encoder("ctd+hydrophobic_moment")
        self.scaling = protnn.nn.Standardise(self.descriptors.out_features)
        self.embedding = nn.Linear(20, 32)
        self.transformer = nn.TransformerEncoderLayer(32, nhead=4, dim_feedforward=64, batch_first=True)
        self.head = nn.Linear(32 + self.descriptors.out_features, 2)

    def forward(self, batch: protnn.SequenceBatch) -> Tensor:
        one_hot, mask = self.residues(batch).padded()
        hidden = self.transformer(self.embedding(one_hot), src_key_padding_mask=~mask)
        learned = (hidden * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)
        return self.head(torch.cat([learned, self.scaling(self.descriptors(batch))], 1))


torch.manual_seed(0)
segments = cut_segments(starter()).groupby("label", observed=True).sample(600, random_state=0)
segments["target"] = segments["label"].cat.codes.astype(int)
training, test = segments.query("fold != 0"), segments.query("fold == 0")

model = Joined()
model.scaling.fit(model.descriptors(training["sequence"]))
optimizer = torch.optim.AdamW(model.parameters(), lr=3e-3)
pairs = list(zip(training["sequence"], training["target"], strict=True))
for _ in range(2):
    for batch, labels in DataLoader(pairs, batch_size=32, shuffle=True, collate_fn=protnn.collate):
        optimizer.zero_grad()
        nn.functional.cross_entropy(model(batch), labels).backward()
        optimizer.step()

guesses = model.eval()(protnn.SequenceBatch.from_strings(test["sequence"])).argmax(1)
print(f"Accuracy on held-out families: {(guesses.numpy() == test['target']).mean():.3f}")
