"""Rules for max pooling, whose positions torch-mlir loses at a NaN or a negative infinity."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor

from .rules import RULES, aten, rule

KEPT = aten.max_pool2d.default, aten.max_pool3d.default
"""torch-mlir lowers these well. PyTorch would decompose them into the ops with positions."""


def spread(sizes: int | Sequence[int], rank: int) -> list[int]:
    """One size stands for all spatial dimensions."""
    sizes = [sizes] if isinstance(sizes, int) else list(sizes)
    return sizes * rank if len(sizes) == 1 else sizes


def _locate_maxima(x: Tensor, windows: list[Tensor]) -> tuple[Tensor, Tensor]:
    """Takes the places in the windows of each last dimension, as [count, width].

    PyTorch gives the position of the last NaN, or else of the first maximum.
    """
    rank, area = len(windows), math.prod(x.shape[-len(windows) :])
    positions = torch.zeros((), dtype=torch.int32)
    for dim, places in enumerate(windows, -rank):
        positions = positions[..., None, None] * x.shape[dim] + places.int()
        x = x.index_select(dim, places.flatten()).unflatten(dim, places.shape)
    window = list(range(1 - 2 * rank, 0, 2))
    first = positions.where(x == x.amax(window, keepdim=True), area).amin(window)
    last_nan = positions.where(x.isnan(), 0).amax(window)
    return x.amax(window), first.where(first < area, last_nan).long()


def _divide(length: int, count: int) -> Tensor:
    """A short window repeats its last place."""
    window = torch.arange(count)[:, None]
    if length % count == 0:
        return window * (length // count) + torch.arange(length // count)
    first, last = window * length // count, ((window + 1) * length - 1) // count
    return torch.minimum(first + torch.arange(length // count + 2), last)


@rule(aten.adaptive_max_pool1d.default)
@rule(aten.adaptive_max_pool2d.default, aten.adaptive_max_pool3d.default)
def _adaptive_max_pool(x: Tensor, size: list[int]) -> tuple[Tensor, Tensor]:
    return _locate_maxima(x, list(map(_divide, x.shape[-len(size) :], size)))


def _slide(length: int, width: int, step: int, pad: int, gap: int, ceil: bool) -> Tensor:
    """A window repeats its first place in the tensor for those that lie in the padding."""
    room = length + 2 * pad - gap * (width - 1) - 1
    count = room // step + 1
    if ceil and room % step and count * step < length + pad:
        count += 1
    start = torch.arange(count)[:, None] * step - pad
    places = start + torch.arange(width) * gap
    first = start.where(start >= 0, start % gap).clamp(max=length - 1)
    return places.where((places >= 0) & (places < length), first)


def _pool_with_positions(
    rank: int,
    x: Tensor,
    kernel: Any,
    stride: Any = (),
    padding: Any = 0,
    dilation: Any = 1,
    ceil_mode: bool = False,
) -> tuple[Tensor, Tensor]:
    sizes = (spread(each, rank) for each in (kernel, stride or kernel, padding, dilation))
    return _locate_maxima(x, list(map(partial(_slide, ceil=ceil_mode), x.shape[-rank:], *sizes)))


RULES[aten.max_pool1d_with_indices.default] = partial(_pool_with_positions, 1)
RULES[aten.max_pool2d_with_indices.default] = partial(_pool_with_positions, 2)
RULES[aten.max_pool3d_with_indices.default] = partial(_pool_with_positions, 3)


def _pool(op: Any, rank: int, x: Tensor, *args: Any, **kwargs: Any) -> Any:
    """torch-mlir needs floats, and a batch."""
    if not x.is_floating_point():
        return _pool_with_positions(rank, x, *args, **kwargs)[0]
    return op(x[None], *args, **kwargs)[0] if x.ndim == rank + 1 else NotImplemented


for _rank, _op in enumerate(KEPT, 2):
    RULES[_op] = partial(_pool, _op, _rank)


@rule(aten.max_pool1d.default)
def _pool_rows(
    x: Tensor,
    kernel: Any,
    stride: Any = (),
    padding: Any = 0,
    dilation: Any = 1,
    ceil_mode: bool = False,
) -> Any:
    row = (1, kernel), (1, stride or kernel), (0, padding), (1, dilation)
    sizes = ([height, *spread(width, 1)] for height, width in row)
    return aten.max_pool2d(x.unsqueeze(-2), *sizes, ceil_mode).squeeze(-2)
