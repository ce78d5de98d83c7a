"""Many AdamW updates of a perceptron in one call. At these sizes autograd costs several times the arithmetic."""

import numpy as np
import torch
from numba import uintp
from torch import Tensor

from protnn.kernels.cpu.lanes import WIDTH, add_product, load, splat, store
from protnn.kernels.cpu.runtime import Array, array, inline_kernel, kernel
from protnn.kernels.cpu.series import exp

_MOMENTS = "exp_avg", "exp_avg_sq"


@torch.no_grad()
def descend(
    optimizer: torch.optim.Optimizer, x: Tensor, y: Tensor, class_weights: Tensor, size: int, dropout: float
) -> float:
    """Update an MLP's float32 parameters and their AdamW state once for each `size` rows. Gives the summed loss.

    The loss is the weighted cross-entropy of class indices, or with no `class_weights` the squared error.
    """
    (group,) = optimizer.param_groups
    parameters = group["params"]
    states = [optimizer.state[each] for each in parameters]
    for each, state in zip(parameters, states, strict=True):
        if not state:
            state.update({name: torch.zeros_like(each) for name in _MOMENTS}, step=torch.zeros(()))
    held = [each.t() for each in (*parameters, *(state[name] for name in _MOMENTS for state in states))]
    flat = torch.cat([each.flatten() for each in held])
    widths = np.array([x.shape[1], *map(len, parameters[1::2])])
    settings = tuple(map(float, (group["lr"], *group["betas"], group["eps"], group["weight_decay"])))
    data = array(x), array(y.float().view(len(y), -1)), array(class_weights)
    draw = float(dropout), int(torch.randint(2**31, ()))
    loss = _descend(flat.view(3, -1).numpy(), widths, *data, size, int(states[0]["step"]), settings, *draw)
    for each, values in zip(held, flat.split([each.numel() for each in held]), strict=True):
        each.copy_(values.view(each.shape))
    for state in states:
        state["step"] += -(-len(x) // size)
    return loss


@kernel
def _descend(
    state: Array,
    widths: Array,
    x: Array,
    y: Array,
    class_weights: Array,
    size: int,
    step: int,
    settings: tuple[float, ...],
    dropout: float,
    seed: int,
) -> float:
    depth, gradient, loss = len(widths) - 1, np.empty_like(state[0]), 0.0
    boost = np.float32(1 / (1 - dropout))
    for first in range(0, len(x), size):
        values = [x[first : first + size]]
        for layer in range(depth):
            weight, bias = _layer(state[0], widths, layer)
            values.append(np.empty((len(values[0]), len(bias)), np.float32))
            _multiply(values[layer], weight, values[-1])
            if layer < depth - 1:
                _activate(values[-1], bias, dropout, boost, seed)
                seed += values[-1].size
        error = values[-1]
        loss += _differentiate(error, bias, y[first : first + size], class_weights, size)
        for layer in range(depth - 1, -1, -1):
            by_weight, by_bias = _layer(gradient, widths, layer)
            _multiply(values[layer].T, error, by_weight)
            np.dot(np.ones(len(error), np.float32), error, by_bias)
            if layer:
                error = np.dot(error, _layer(state[0], widths, layer)[0].T)
                _mask(error.ravel(), values[layer].ravel(), boost)
        step += 1
        _adamw(state[0], state[1], state[2], gradient, step, settings)
    return loss


@kernel
def _layer(flat: Array, widths: Array, layer: int) -> tuple[Array, Array]:
    start = 0
    for earlier in range(layer):
        start += (widths[earlier] + 1) * widths[earlier + 1]
    inputs, outputs = widths[layer], widths[layer + 1]
    stop = start + inputs * outputs
    return flat[start:stop].reshape(inputs, outputs), flat[stop : stop + outputs]


@kernel
def _multiply(a: Array, b: Array, out: Array) -> None:
    """BLAS packs its operands and wakes threads, which at these sizes doubles the time."""
    columns = b.shape[1]
    if columns % WIDTH:
        np.dot(a, b, out)
        return
    for column in range(0, columns, WIDTH):
        for row in range(0, len(a), 4):
            second, third, fourth = (
                min(row + 1, len(a) - 1),
                min(row + 2, len(a) - 1),
                min(row + 3, len(a) - 1),
            )
            s0 = s1 = s2 = s3 = splat(0)
            for k in range(len(b)):
                lanes = load(b, k * columns + column)
                s0 = add_product(s0, a[uintp(row), k], lanes)
                s1 = add_product(s1, a[uintp(second), k], lanes)
                s2 = add_product(s2, a[uintp(third), k], lanes)
                s3 = add_product(s3, a[uintp(fourth), k], lanes)
            for place, total in ((row, s0), (second, s1), (third, s2), (fourth, s3)):
                store(out, place * columns + column, total)


@kernel
def _activate(values: Array, bias: Array, dropout: float, boost: float, seed: int) -> None:
    threshold = np.uint32(dropout * 2**32)
    for row in range(len(values)):
        for k in range(len(bias)):
            kept = _scramble(seed + row * len(bias) + k) >= threshold
            values[row, k] = max(values[row, k] + bias[k], np.float32(0)) * (boost if kept else np.float32(0))


@inline_kernel
def _scramble(counter: int) -> int:
    """MurmurHash3's finaliser. Unlike a generator with a state, it vectorises."""
    bits = np.uint32(counter)
    bits = np.uint32((bits ^ bits >> np.uint32(16)) * np.uint32(0x85EBCA6B))
    bits = np.uint32((bits ^ bits >> np.uint32(13)) * np.uint32(0xC2B2AE35))
    return np.uint32(bits ^ bits >> np.uint32(16))


@kernel
def _mask(error: Array, values: Array, boost: float) -> None:
    for k in range(len(error)):
        error[k] *= boost if values[k] > 0 else np.float32(0)


@kernel
def _differentiate(outputs: Array, bias: Array, y: Array, class_weights: Array, size: int) -> float:
    """Turn the outputs, which lack their bias, into the gradient of the summed loss over `size`."""
    loss = 0.0
    for row in range(len(outputs)):
        largest, total = np.float32(-np.inf), np.float32(0)
        for k in range(len(bias)):
            outputs[row, k] += bias[k]
            largest = max(largest, outputs[row, k])
        if not len(class_weights):
            for k in range(len(bias)):
                loss += (outputs[row, k] - y[row, k]) ** 2
                outputs[row, k] = 2 * (outputs[row, k] - y[row, k]) / size
            continue
        label = int(y[row, 0])
        margin = largest - outputs[row, label]
        for k in range(len(bias)):
            outputs[row, k] = exp(outputs[row, k] - largest)
            total += outputs[row, k]
        loss += class_weights[label] * (np.log(total) + margin)
        for k in range(len(bias)):
            outputs[row, k] = (outputs[row, k] / total - (k == label)) * class_weights[label] / size
    return loss


@kernel
def _adamw(
    weights: Array, mean: Array, square: Array, gradient: Array, step: int, settings: tuple[float, ...]
) -> None:
    rate, first, second, epsilon, decay = settings
    shrink, stride = np.float32(1 - rate * decay), np.float32(rate / (1 - first**step))
    unbias = np.float32((1 - second**step) ** -0.5)
    for k in range(len(weights)):
        mean[k] += np.float32(1 - first) * (gradient[k] - mean[k])
        square[k] += np.float32(1 - second) * (gradient[k] * gradient[k] - square[k])
        weights[k] = shrink * weights[k] - stride * mean[k] / (
            np.sqrt(square[k]) * unbias + np.float32(epsilon)
        )
