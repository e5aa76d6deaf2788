"""Spells in other ops those that torch-mlir lowers wrongly or not at all.

A rule returns NotImplemented where torch-mlir is right. The ops that it calls are decomposed in
their turn, so it may call its own op only with arguments that it leaves alone.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor

aten = torch.ops.aten
Rule = Callable[..., Any]
RULES: dict[Any, Rule] = {}


def _rule(*ops: Any) -> Callable[[Rule], Rule]:
    def register(rule: Rule) -> Rule:
        RULES.update(dict.fromkeys(ops, rule))
        return rule

    return register


# NaN, which torch-mlir's comparisons lose.


def _choose(beats: Rule, x: Tensor, y: Tensor) -> Any:
    if not torch.result_type(x, y).is_floating_point:
        return NotImplemented
    return torch.where(beats(x, y) | x.isnan(), x, y)


RULES[aten.maximum.default] = partial(_choose, torch.gt)
RULES[aten.minimum.default] = partial(_choose, torch.lt)


@_rule(aten.clamp.default, aten.clamp.Tensor)
def _clamp(x: Tensor, min: Any = None, max: Any = None) -> Tensor:
    for bound, exceeds, choose in (min, torch.lt, torch.maximum), (max, torch.gt, torch.minimum):
        if isinstance(bound, Tensor):
            x = choose(x, bound)
        elif bound is not None:
            x = x.to(torch.result_type(x, bound))
            x = torch.where(exceeds(x, bound), bound, x) if bound == bound else x + bound
    return x


@_rule(aten.hardtanh.default)
def _hardtanh(x: Tensor, min_val: float = -1, max_val: float = 1) -> Tensor:
    return x.clamp(min_val, max_val).to(x.dtype)


def _find_extreme(reduce: Rule, x: Tensor, dim: int, keepdim: bool = False) -> Any:
    """The extreme along `dim` and its first position. A NaN is more extreme than any number."""
    if not x.is_floating_point() or x.ndim == 0:
        return NotImplemented
    extreme, length = reduce(x, dim, keepdim=True), x.shape[dim]
    positions = torch.arange(length, dtype=torch.int32).view(-1, *[1] * (~dim % x.ndim))
    first = torch.where((x == extreme) | x.isnan(), positions, length).amin(dim, keepdim)
    return extreme if keepdim else extreme.squeeze(dim), first.long()


def _find_position(reduce: Rule, x: Tensor, dim: int | None = None, keepdim: bool = False) -> Any:
    if dim is None or x.ndim == 0:
        return reduce(x.flatten(), 0).indices.view([1] * x.ndim if keepdim else [])
    return reduce(x, dim, keepdim).indices


RULES[aten.max.dim] = partial(_find_extreme, torch.amax)
RULES[aten.min.dim] = partial(_find_extreme, torch.amin)
RULES[aten.argmax.default] = partial(_find_position, torch.max)
RULES[aten.argmin.default] = partial(_find_position, torch.min)


# Arithmetic.


@_rule(aten.rms_norm.default)
def _rms_norm(x: Tensor, shape: list[int], weight: Any = None, eps: float | None = None) -> Tensor:
    """torch-mlir has no default epsilon, and squares in F16."""
    wide = x.to(torch.promote_types(x.dtype, torch.float32))
    mean = wide.pow(2).mean(list(range(-len(shape), 0)), keepdim=True)
    wide = wide * torch.rsqrt(mean + (torch.finfo(wide.dtype).eps if eps is None else eps))
    return (wide if weight is None else wide * weight).to(x.dtype)


@_rule(aten.copy.default)
def _copy(target: Tensor, source: Tensor, non_blocking: bool = False) -> Tensor:
    """A buffer that is overwritten is not read."""
    return source.to(target.dtype).expand(target.shape).clone()
