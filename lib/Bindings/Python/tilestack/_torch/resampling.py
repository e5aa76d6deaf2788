"""Rules for the ops that resample an image.

PyTorch's decompositions and torch-mlir subtract neighbours, or multiply by zero what should take
no part. So they make NaN of an infinity, in places that it does not reach.
"""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import pad

from .pooling import spread
from .rules import aten, rule

# The values of grid_sampler's modes.
_LINEAR, _NEAREST, _CUBIC = range(3)
_ZEROS, _BORDER, _REFLECTION = range(3)

Taps = list[tuple[Tensor, Any]]
"""The places along one dimension that a result is mixed from, with their weights."""


def _widen(x: Tensor) -> Tensor:
    return x.to(torch.promote_types(x.dtype, torch.float32)) if x.is_floating_point() else x


def _stretch(x: Tensor, dim: int, count: int, align_corners: bool, scale: float | None) -> Tensor:
    length, place = x.shape[dim], torch.arange(count, dtype=x.dtype)
    if count != length and align_corners:
        place = place * ((length - 1) / max(count - 1, 1))
    elif count != length:
        place = ((place + 0.5) * (1 / scale if scale else length / count) - 0.5).clamp(min=0)
    before = place.long().clamp(max=length - 1)
    after = (before + int(count != length)).clamp(max=length - 1)
    weight = (place - before).clamp(0, 1).view(-1, *[1] * (x.ndim - dim - 1))
    return x.index_select(dim, before) * (1 - weight) + x.index_select(dim, after) * weight


@rule(aten.upsample_linear1d.vec, aten.upsample_bilinear2d.vec, aten.upsample_trilinear3d.vec)
def _interpolate(x: Tensor, size: Any, align_corners: bool, scales: Any) -> Any:
    if not x.is_floating_point():
        return NotImplemented
    result = _widen(x)
    for dim in reversed(range(2, x.ndim)):
        scale = scales[dim - 2] if scales else None
        count = size[dim - 2] if size else int(x.shape[dim] * scales[dim - 2])
        result = _stretch(result, dim, count, align_corners, scale)
    return result.to(x.dtype)


@rule(aten.upsample_linear1d.default, aten.upsample_bilinear2d.default)
@rule(aten.upsample_trilinear3d.default)
def _interpolate_to_size(x: Tensor, size: list[int], align_corners: bool, *scales: Any) -> Any:
    return _interpolate(x, size, align_corners, [*scales, *[None] * len(size)])


def _confine(place: Tensor, length: int, padding: int, align_corners: bool) -> Tensor:
    """Moves a place beyond the edge to the one that the padding shows there."""
    if padding == _REFLECTION and length > 1:
        edge, span = (0, length - 1) if align_corners else (-0.5, length)
        phase = (place - edge).abs().fmod(2 * span)
        place = torch.where(phase < span, phase, 2 * span - phase) + edge
    return place if padding == _ZEROS else place.where(place > 0, 0).clamp(max=length - 1)


def _weigh_cubically(distance: Tensor, is_near: bool) -> Tensor:
    """Keys' kernel, with PyTorch's a = -0.75."""
    if is_near:
        return (1.25 * distance - 2.25) * distance * distance + 1
    return ((-0.75 * distance + 3.75) * distance - 6) * distance + 3


def _find_taps(grid: Tensor, length: int, mode: int, padding: int, align_corners: bool) -> Taps:
    """As PyTorch's manual says, NaN stands for -1."""
    place = grid.nan_to_num(-1, 2**24, -(2**24)) + 1
    place = place * ((length - 1) / 2) if align_corners else place * (length / 2) - 0.5
    if mode != _CUBIC:
        place = _confine(place, length, padding, align_corners)
    if mode == _NEAREST:
        return [(place.round(), 1)]
    before = place.floor()
    part = place - before
    if mode == _LINEAR:
        return [(before, 1 - part), (before + 1, part)]
    return [
        (
            _confine(before + step, length, padding, align_corners),
            _weigh_cubically((part - step).abs(), step in (0, 1)),
        )
        for step in range(-1, 3)
    ]


def _mix(x: Tensor, taps: list[Taps], chosen: Sequence[Tensor] = ()) -> Any:
    """Sums over the taps of the dimensions in which no place is chosen yet."""
    if len(chosen) < len(taps):
        terms = [_mix(x, taps, [*chosen, place]) * weight for place, weight in taps[len(chosen)]]
        return sum(terms[1:], terms[0])
    is_inside, indices = torch.ones((), dtype=torch.bool), []
    for place, length in zip(chosen, x.shape[2:], strict=True):
        is_inside = is_inside & (place >= 0) & (place < length)
        indices.append(place.long().clamp(0, length - 1))
    images, channels = (
        torch.arange(x.shape[dim]).view(-1, *[1] * (x.ndim - dim - 1)) for dim in (0, 1)
    )
    return x[images, channels, *indices].where(is_inside, 0)


@rule(aten.grid_sampler_2d.default, aten.grid_sampler_3d.default)
def _sample(x: Tensor, grid: Tensor, mode: int, padding: int, align_corners: bool) -> Any:
    coordinates = _widen(grid).unsqueeze(1).unbind(-1)[::-1]
    taps = [
        _find_taps(coordinate, length, mode, padding, align_corners)
        for coordinate, length in zip(coordinates, x.shape[2:], strict=True)
    ]
    return _mix(_widen(x), taps).to(x.dtype)


def _overlap(parts: Tensor, stride: int, dilation: int) -> Tensor:
    """Adds [..., places, taps] into [..., results], at `place * stride + tap * dilation`."""
    width = parts.shape[-1]
    shifts = sorted({tap * dilation // stride for tap in range(width)})
    parts = pad(parts[..., None], [0, dilation - 1]).flatten(-2)
    parts = pad(parts, [0, max((shifts[-1] + 1) * stride - width * dilation, 0)])
    terms = [
        pad(parts.narrow(-1, shift * stride, stride), [0, 0, shift, shifts[-1] - shift])
        for shift in shifts
    ]
    return sum(terms[1:], terms[0]).flatten(-2)


def may_spread_inputs(exported: torch.export.ExportedProgram) -> bool:
    """Whether each transposed convolution has finite weights, which zeros do no harm, and no
    dilation. torch-mlir's form is then right, and reaches the card's own kernels. But it fails on
    a depthwise one, and on some whose padding cuts off more than the kernel adds."""
    names = exported.graph_signature.inputs_to_parameters

    def is_harmless(node: torch.fx.Node) -> bool:
        op = getattr(node.target, "overloadpacket", None)
        if op in (aten.convolution, aten._convolution):
            return not node.args[6]
        if op not in (aten.conv_transpose1d, aten.conv_transpose2d, aten.conv_transpose3d):
            return True
        keys = "input", "weight", "bias", "stride", "padding", "extra", "groups", "dilation"
        given: dict[str, Any] = dict(zip(keys, node.args, strict=False), **node.kwargs)
        if given["weight"].name not in names:
            return False
        weight = exported.state_dict[names[given["weight"].name]]
        padding = spread(given.get("padding", [0]), weight.ndim - 2)
        return (
            max(given.get("dilation", [1])) == 1
            and not 1 < given.get("groups", 1) == len(weight)
            and all(cut < width for cut, width in zip(padding, weight.shape[2:], strict=True))
            and bool(weight.isfinite().all())
        )

    graphs = [m.graph for m in exported.graph_module.modules() if hasattr(m, "graph")]
    return all(is_harmless(node) for graph in graphs for node in graph.nodes)


@rule(aten.convolution.default)
def _convolve_planes(x: Tensor, weight: Tensor, bias: Tensor | None, *settings: Any) -> Any:
    """torch-mlir has no depthwise convolution of volumes. That is a sum of ones of planes."""
    stride, padding, dilation, is_transposed, _, groups = settings
    if is_transposed or x.ndim != 5 or groups == 1 or groups != x.shape[1] or x.numel() == 0:
        return NotImplemented
    (step, *steps), (edge, *edges), (gap, *gaps) = (
        spread(sizes, 3) for sizes in (stride, padding, dilation)
    )
    planes = pad(_widen(x), [0, 0, 0, 0, edge, edge]).transpose(1, 2)
    span = planes.shape[1] - (weight.shape[2] - 1) * gap

    def convolve(tap: int) -> Tensor:
        images = planes[:, tap * gap : tap * gap + span : step].flatten(0, 1)
        return torch.conv2d(images, _widen(weight[:, :, tap]), None, steps, edges, gaps, groups)

    result = sum(map(convolve, range(1, weight.shape[2])), convolve(0))
    if bias is not None:
        result = result + bias.view(-1, 1, 1)
    return result.view(len(x), -1, *result.shape[1:]).transpose(1, 2).contiguous().to(x.dtype)


def convolve_transposed(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    stride: list[int],
    padding: list[int],
    dilation: list[int],
    is_transposed: bool,
    extra: list[int],
    groups: int,
) -> Any:
    """Multiplies each input by the whole kernel. torch-mlir would spread the input with zeros."""
    if not is_transposed or x.numel() == 0:
        return NotImplemented
    rank, images, lengths, widths = x.ndim - 2, len(x), x.shape[2:], weight.shape[2:]
    rows = _widen(x).reshape(images, groups, -1, math.prod(lengths))
    kernels = _widen(weight).reshape(groups, rows.shape[2], -1)
    result = (kernels.mT @ rows).reshape(images, -1, *widths, *lengths)
    settings = (spread(sizes, rank) for sizes in (stride, padding, dilation, extra))
    for done, (length, width, step, cut, gap, more) in enumerate(
        zip(lengths, widths, *settings, strict=True)
    ):
        result = _overlap(result.movedim([2 + rank - done, 2], [-2, -1]), step, gap)
        end = (length - 1) * step + (width - 1) * gap + 1 - cut + more
        result = pad(result, [0, max(end - result.shape[-1], 0)])[..., cut:end]
    if bias is not None:
        result = result + bias.view(-1, *[1] * rank)
    return result.to(x.dtype)
