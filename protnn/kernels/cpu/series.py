"""float32 `exp` and `log1p` as short series, because a call to the maths library stops a loop vectorising."""

import numpy as np

from protnn.kernels.cpu.runtime import inline_kernel


@inline_kernel
def exp(value: float) -> float:
    """For values that are not positive. The result stops falling at 2e-35, clear of the denormal numbers."""
    power = max(value, np.float32(-80)) * np.float32(1.4426950408889634)
    whole = np.rint(power)
    rest, series = (power - whole) * np.float32(0.6931471805599453), np.float32(1)
    for term in range(7, 0, -1):
        series = np.float32(1) + series * rest * np.float32(1 / term)
    return series * np.int32(np.int32(whole) + 127 << 23).view(np.float32)


@inline_kernel
def log1p(value: float) -> float:
    """For values from 0 to 1."""
    ratio = value / (np.float32(2) + value)
    square, series = max(ratio, np.float32(1e-9)) ** 2, np.float32(0)
    for power in range(13, 0, -2):
        series = np.float32(2 / power) + series * square
    return series * ratio
