"""A CPNN head on ESM-2, trained end to end to tell membrane helices from loops. It needs the extra `esm`."""

import torch
from torch.utils.data import DataLoader

import protnn
from protnn.training.datasets import starter
from protnn.training.windows import cut_segments

torch.manual_seed(0)
segments = cut_segments(starter()).groupby("label", observed=True).sample(300, random_state=0)
segments["target"] = segments["label"].cat.codes.astype(int)
training, test = segments.query("fold != 0"), segments.query("fold == 0")

esm = protnn.encoder("esm2", model="facebook/esm2_t6_8M_UR50D", pooling="mean", trainable=True)
body = torch.nn.Sequential(esm, torch.nn.Linear(esm.out_features, 8))
cpnn = protnn.nn.CounterPropagation(8, 2, grid=(6, 6), trainable=True)
with torch.no_grad():  # lay the map over what the untrained body gives
    cpnn.fit(body(training["sequence"][::4]), torch.tensor(training["target"][::4].tolist()))

model = torch.nn.Sequential(body, cpnn).train()
groups = [{"params": esm.parameters(), "lr": 3e-5}, {"params": [*body[1].parameters(), *cpnn.parameters()]}]
optimizer = torch.optim.Adam(groups, lr=1e-3)
pairs = list(zip(training["sequence"], training["target"], strict=True))
for batch, labels in DataLoader(pairs, batch_size=32, shuffle=True, collate_fn=protnn.collate):
    hidden = body(batch)
    loss = (cpnn(hidden) - torch.eye(2)[labels]).square().mean()
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    cpnn.organise(hidden, labels)  # the map follows the features as they move

with torch.no_grad():
    guesses = model.eval()(test["sequence"]).argmax(1)
print(f"Accuracy on held-out families: {(guesses.numpy() == test['target']).mean():.3f}")
