"""Design a membrane-like peptide by gradient ascent through `adjacency` and a trained classifier."""

import torch

import protnn
from protnn.alphabet import RESIDUES
from protnn.training.datasets import starter
from protnn.training.windows import cut_segments

torch.manual_seed(0)
segments = cut_segments(starter()).groupby("label", observed=True).sample(600, random_state=0)
encode = protnn.encoder("adjacency")
x, y = encode(segments["sequence"]), torch.tensor(segments["label"].cat.codes.tolist())
svm = protnn.nn.SVM(400, 2).fit(x, y)

logits = torch.randn(1, 20, 20, requires_grad=True)
optimizer = torch.optim.Adam([logits], lr=0.2)
for sharpness in torch.linspace(1, 4, 100):  # ends near one residue at each position
    helix_score = svm(encode((sharpness * logits).softmax(2)))[0, 1]
    optimizer.zero_grad()
    (-helix_score).backward()
    optimizer.step()

peptide = "".join(RESIDUES[code] for code in logits[0].argmax(1))
# An independent judge: the topology model, with the peptide set between two polar flanks.
(found,) = protnn.load("fast").predict(f"MSDEKQNGSPEDTSGNQE{peptide}RRKKSTEDGSKQAEPN", posteriors=True)
print(f"{peptide} lies in the membrane with probability {found.probabilities['M'][28]:.3f}")
