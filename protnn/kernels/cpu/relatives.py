"""The k-mer prefilter that proposes pairs of sequences worth aligning."""

import numpy as np
from numba import uintp

from protnn.alphabet import UNKNOWN
from protnn.kernels.cpu.runtime import Array, inline_kernel, kernel, run_in_parts

_PARTNERS = 400
"""A seed meets at most this many later copies of itself, so repeats and large families cost linear time."""


def propose(
    codes: Array,
    offsets: Array,
    classes: Array,
    size: int,
    matrices: Array,
    kinds: Array,
    floors: Array,
    most: int,
) -> Array:
    """For each sequence, up to `most` later ones with which it shares a good stretch without gaps; -1 for none.

    Sequences are sorted by rising length. A seed is `size` residues, alike by their `classes`. Sequence `i` scores
    the stretch around a seed by `matrices[kinds[i]]`, and needs `floors[i]`. A partner is at most twice as long.
    """
    keys = _seed_keys(codes, offsets, classes, size)
    places, owners, ranks = _index(keys, offsets, (int(classes.max()) + 1) ** size)
    partners = np.full((len(kinds), most), -1, np.int32)
    tables = codes, offsets, keys[places], places, owners, ranks, matrices, kinds, floors, partners
    # Lanes take turns over the sequences, because the early ones have the most partners.
    run_in_parts(_search, 16, 1000 * len(codes), 16, *tables)
    return partners


@kernel
def _seed_keys(codes: Array, offsets: Array, classes: Array, size: int) -> Array:
    base, keys = classes.max() + 1, np.full(len(codes), -1, np.int32)
    for sequence in range(len(offsets) - 1):
        for start in range(offsets[sequence], offsets[sequence + 1] - size + 1):
            key = 0
            for place in range(start, start + size):
                key = key * base + classes[codes[place]] if codes[place] < UNKNOWN and key >= 0 else -1
            keys[start] = key
    return keys


@kernel
def _index(keys: Array, offsets: Array, space: int) -> tuple[Array, Array, Array]:
    """The seeds' places and sequences, sorted by key, and each place's rank in that order."""
    starts = np.zeros(space + 1, np.int64)
    for key in keys:
        starts[key + 1] += key >= 0
    starts = np.cumsum(starts)
    places, owners = np.empty(starts[-1], np.int32), np.empty(starts[-1], np.int32)
    ranks = np.full(len(keys), -1, np.int32)
    for sequence in range(len(offsets) - 1):
        for place in range(offsets[sequence], offsets[sequence + 1]):
            if keys[place] >= 0:
                rank = ranks[place] = starts[keys[place]]
                places[rank], owners[rank] = place, sequence
                starts[keys[place]] += 1
    return places, owners, ranks


@kernel
def _search(
    first_lane: int,
    last_lane: int,
    lanes: int,
    codes: Array,
    offsets: Array,
    keys: Array,
    places: Array,
    owners: Array,
    ranks: Array,
    matrices: Array,
    kinds: Array,
    floors: Array,
    partners: Array,
) -> None:
    count = len(kinds)
    best, found = np.zeros(count, np.int32), np.empty(count, np.int32)
    tried = np.full((count, 2), -1, np.int32)  # the query and the diagonal last extended for each partner
    lengths = np.diff(offsets)
    for lane in range(first_lane, last_lane):
        for query in range(lane, count, lanes):
            start, stop, matrix, size = offsets[query], offsets[query + 1], matrices[kinds[query]], 0
            too_long = np.searchsorted(lengths, 2 * lengths[query], "right")
            for place in range(start, stop):
                if ranks[place] < 0:
                    continue
                for rank in range(ranks[place] + 1, min(ranks[place] + 1 + _PARTNERS, len(keys))):
                    other, shift = owners[rank], places[rank] - place
                    if keys[rank] != keys[rank - 1] or other >= too_long:
                        break
                    if other == query or (tried[other, 0] == query and tried[other, 1] == shift):
                        continue
                    tried[other, 0], tried[other, 1] = query, shift
                    score = _extend(codes, matrix, place, min(stop, offsets[other + 1] - shift), 1, shift)
                    score += _extend(
                        codes, matrix, place - 1, max(start, offsets[other] - shift) - 1, -1, shift
                    )
                    if score >= floors[query] and score > best[other]:
                        found[size] = other
                        size += best[other] == 0
                        best[other] = score
            chosen = found[:size][np.argsort(-best[found[:size]], kind="mergesort")[: partners.shape[1]]]
            for index in range(len(chosen)):
                partners[query, index] = chosen[index]
            for index in range(size):
                best[found[index]] = 0


@inline_kernel
def _extend(codes: Array, matrix: Array, place: int, end: int, step: int, shift: int) -> int:
    """The best score along a diagonal, given up once it has fallen by three matches' worth."""
    total = best = 0
    while place != end and total > best - 3 * matrix[0, 0] - 2:
        total += matrix[codes[uintp(place)], codes[uintp(place + shift)]]
        best = max(best, total)
        place += step
    return best
