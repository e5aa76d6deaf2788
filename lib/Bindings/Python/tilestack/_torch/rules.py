"""Spells in other ops those that torch-mlir lowers wrongly or not at all.

A rule returns NotImplemented where torch-mlir is right. The ops that it calls are decomposed in
their turn, so it may call its own op only with arguments that it leaves alone.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor

aten = torch.ops.aten
Rule = Callable[..., Any]
RULES: dict[Any, Rule] = {}


def rule(*ops: Any) -> Callable[[Rule], Rule]:
    def register(function: Rule) -> Rule:
        RULES.update(dict.fromkeys(ops, function))
        return function

    return register


# NaN, which torch-mlir's comparisons lose.


def _choose(beats: Rule, x: Tensor, y: Tensor) -> Any:
    if not torch.result_type(x, y).is_floating_point:
        return NotImplemented
    return torch.where(beats(x, y) | x.isnan(), x, y)


RULES[aten.maximum.default] = partial(_choose, torch.gt)
RULES[aten.minimum.default] = partial(_choose, torch.lt)


def _choose_number(beats: Rule, x: Tensor, y: Tensor) -> Tensor:
    return torch.where(beats(x, y) | y.isnan(), x, y)


RULES[aten.fmax.default] = partial(_choose_number, torch.gt)
RULES[aten.fmin.default] = partial(_choose_number, torch.lt)


@rule(aten.clamp.default, aten.clamp.Tensor)
def _clamp(x: Tensor, min: Any = None, max: Any = None) -> Tensor:
    for bound, exceeds, choose in (min, torch.lt, torch.maximum), (max, torch.gt, torch.minimum):
        if isinstance(bound, Tensor):
            x = choose(x, bound)
        elif bound is not None:
            x = x.to(torch.result_type(x, bound))
            if not x.is_floating_point() and x.dtype != torch.bool:
                # Unlike a comparison, a clamp does not wrap its number into the tensor's type.
                limits = torch.iinfo(x.dtype)
                bound = sorted((limits.min, bound, limits.max))[1]
            x = torch.where(exceeds(x, bound), bound, x) if bound == bound else x + bound
    return x


@rule(aten.hardtanh.default)
def _hardtanh(x: Tensor, min_val: float = -1, max_val: float = 1) -> Tensor:
    return x.clamp(min_val, max_val).to(x.dtype)


def _count_along(x: Tensor, dim: int) -> Tensor:
    """The positions along `dim`, in a shape that broadcasts to that of `x`."""
    return torch.arange(x.shape[dim], dtype=torch.int32).view(-1, *[1] * (~dim % x.ndim))


def _find_extreme(reduce: Rule, x: Tensor, dim: int, keepdim: bool = False) -> Any:
    """The extreme along `dim` and its first position. A NaN is more extreme than any number."""
    if not x.is_floating_point():
        return NotImplemented
    extreme = reduce(x, dim, keepdim=True)
    is_extreme = (x == extreme) | x.isnan()
    first = torch.where(is_extreme, _count_along(x, dim), x.shape[dim]).amin(dim, keepdim)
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


@rule(aten.rms_norm.default)
def _rms_norm(x: Tensor, shape: list[int], weight: Any = None, eps: float | None = None) -> Tensor:
    """torch-mlir has no default epsilon, and squares in F16."""
    wide = x.to(torch.promote_types(x.dtype, torch.float32))
    mean = wide.pow(2).mean(list(range(-len(shape), 0)), keepdim=True)
    wide = wide * torch.rsqrt(mean + (torch.finfo(wide.dtype).eps if eps is None else eps))
    return (wide if weight is None else wide * weight).to(x.dtype)


@rule(aten.gelu.default)
def _gelu(x: Tensor, *, approximate: str = "none") -> Any:
    """torch-mlir has only three digits of the root of 2 / pi."""
    if approximate != "tanh":
        return NotImplemented
    return 0.5 * x * (1 + torch.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x.pow(3))))


def _vary(op: Any, x: Tensor, dim: Any = None, *, correction: Any = None, **options: Any) -> Any:
    """torch-mlir lets the degrees of freedom go negative."""
    count = math.prod(x.shape[d] for d in dim) if dim else x.numel()
    is_negative = count < (1 if correction is None else correction)
    return op(x, dim, correction=count, **options) if is_negative else NotImplemented


for _op in aten.var.correction, aten.var_mean.correction:
    RULES[_op] = partial(_vary, _op)


@rule(aten.isfinite.default)
def _isfinite(x: Tensor) -> Tensor:
    if x.is_complex():
        return torch.view_as_real(x).isfinite().all(-1)
    return x.abs() < math.inf if x.is_floating_point() else torch.ones_like(x, dtype=torch.bool)


@rule(aten.pow.Tensor_Scalar)
def _power(x: Tensor, exponent: Any) -> Any:
    """torch-mlir has no powers of integers."""
    dtype = torch.result_type(x, exponent)
    if dtype.is_floating_point or dtype.is_complex:
        return NotImplemented
    power = torch.ones_like(x, dtype=dtype)
    for bit in f"{exponent:b}":
        power = power * power * x if bit == "1" else power * power
    return power


def _to_tensors(dtype: torch.dtype, *operands: Any) -> list[Tensor]:
    return [
        x.to(dtype) if isinstance(x, Tensor) else torch.scalar_tensor(x, dtype=dtype)
        for x in operands
    ]


def _take_number_as_tensor(op: Any, x: Any, y: Any) -> Any:
    return op.Tensor(*_to_tensors(torch.result_type(x, y), x, y))


# torch-mlir folds the comparison of a constant with a number wrongly, or crashes.
for _op in aten.eq, aten.ne, aten.lt, aten.le, aten.gt, aten.ge:
    RULES[_op.Scalar] = partial(_take_number_as_tensor, _op)

# It has only some spellings of a shift.
for _sign, _op in (
    (aten.__lshift__, aten.bitwise_left_shift),
    (aten.__rshift__, aten.bitwise_right_shift),
):
    for _spelling in _sign.Tensor, _sign.Scalar, _op.Tensor_Scalar, _op.Scalar_Tensor:
        RULES[_spelling] = partial(_take_number_as_tensor, _op)


@rule(aten.fmod.Scalar, aten.fmod.Tensor)
def _fmod(x: Tensor, y: Any) -> Any:
    """torch-mlir takes no number, and subtracts a rounded product. Its remainder is exact."""
    dtype = torch.result_type(x, y)
    if isinstance(y, Tensor) and not dtype.is_floating_point:
        return NotImplemented
    x, y = _to_tensors(dtype, x, y)
    return (x.abs() % y.abs()).copysign(x) if dtype.is_floating_point else x.fmod(y)


@rule(aten.div.Tensor_mode, aten.div.Scalar_mode)
def _divide_down(x: Any, y: Any, *, rounding_mode: str | None) -> Any:
    """torch-mlir takes the floor of a rounded quotient, so that 1 // 0.1 is 10."""
    dtype = torch.result_type(x, y)
    if rounding_mode != "floor" or not dtype.is_floating_point:
        return NotImplemented
    x, y = _to_tensors(torch.promote_types(dtype, torch.float32), x, y)
    rest = x.fmod(y)
    whole = ((x - rest) / y).round()
    whole = torch.where((rest != 0) & ((rest < 0) != (y < 0)), whole - 1, whole)
    return whole.where(y != 0, x / y).to(dtype)


@rule(aten.linspace.default)
def _linspace(start: Any, end: Any, steps: int, *, dtype: Any = None, **_: Any) -> Any:
    """PyTorch spaces integers in f64, from the nearer end."""
    if dtype is None or dtype.is_floating_point or dtype.is_complex or steps < 2:
        return NotImplemented
    start, end, index = int(start), int(end), torch.arange(steps, dtype=torch.float64)
    step = (end - start) / (steps - 1)
    rising, falling = start + step * index, end - step * (steps - 1 - index)
    return torch.where(index < steps // 2, rising, falling).to(dtype)


@rule(aten.logspace.default, aten.logspace.Tensor_Tensor)
@rule(aten.logspace.Tensor_Scalar, aten.logspace.Scalar_Tensor)
def _logspace(start: Any, end: Any, steps: int, base: float = 10, **options: Any) -> Any:
    """PyTorch's decomposition takes the powers in f64, which the card cannot."""
    dtype = options.get("dtype") or torch.get_default_dtype()
    if not dtype.is_floating_point or dtype == torch.float64:
        return NotImplemented
    return torch.pow(base, torch.linspace(start, end, steps, dtype=torch.float32)).to(dtype)


@rule(aten.reciprocal.default)
def _reciprocal(x: Tensor) -> Any:
    """torch-mlir asserts that it is not taken of zero."""
    return NotImplemented if x.is_complex() else torch.ones_like(x) / x


@rule(aten.isclose.default)
def _isclose(
    x: Tensor, y: Tensor, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
) -> Tensor:
    """torch-mlir finds every number close to an infinity."""
    distance = (x - y).abs() if x.is_floating_point() or x.is_complex() else (1.0 * x - y).abs()
    is_close = (x == y) | (distance.isfinite() & (distance <= atol + rtol * y.abs()))
    return is_close | (x.isnan() & y.isnan()) if equal_nan else is_close


@rule(aten.all.default, aten.all.dim, aten.all.dims)
def _all(x: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    return x.logical_not().any(*args, **kwargs).logical_not()


@rule(aten.signbit.default)
def _signbit(x: Tensor) -> Tensor:
    return (x < 0) | (1 / x.float() < 0) if x.is_floating_point() else x < 0


@rule(aten.copysign.Tensor, aten.copysign.Scalar)
def _copysign(x: Tensor, sign: Any) -> Tensor:
    dtype = torch.result_type(x, sign)
    size = x.to(dtype if dtype.is_floating_point else torch.get_default_dtype()).abs()
    if isinstance(sign, Tensor):
        return torch.where(sign.signbit(), -size, size)
    return size * math.copysign(1, sign)


@rule(aten.hypot.default)
def _hypot(x: Tensor, y: Tensor) -> Tensor:
    large, small = torch.maximum(x.abs(), y.abs()), torch.minimum(x.abs(), y.abs())
    length = large * torch.sqrt(1 + torch.where(large == 0, 0, small / large).square())
    return torch.where(x.isinf() | y.isinf(), math.inf, length)


@rule(aten.polar.default)
def _polar(length: Tensor, angle: Tensor) -> Tensor:
    return torch.view_as_complex(torch.stack([length * angle.cos(), length * angle.sin()], -1))


@rule(aten.rrelu_with_noise_functional.default)
def _rrelu(
    x: Tensor,
    noise: Tensor,
    low: float = 1 / 8,
    high: float = 1 / 3,
    training: bool = False,
    **_: Any,
) -> Any:
    """torch-mlir draws random numbers even for inference."""
    return NotImplemented if training else (aten.leaky_relu(x, (low + high) / 2), noise.clone())


@rule(aten._scaled_dot_product_flash_attention_for_cpu.default)
def _attend(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    dropout: float = 0,
    is_causal: bool = False,
    *,
    attn_mask: Tensor | None = None,
    scale: float | None = None,
) -> tuple[Tensor, Tensor]:
    """PyTorch's decomposition returns the weights in place of the scores' logsumexp."""
    groups = query.shape[1] // key.shape[1]
    scale = query.shape[-1] ** -0.5 if scale is None else scale
    # It scales the keys too, which is a pass over a whole cache in each step of a decoder.
    if query.shape[-2] < key.shape[-2] and query.dtype == torch.float32:
        query, scale = query * scale, 1
    result, _ = aten._scaled_dot_product_attention_math(
        query, key, value, attn_mask, dropout, is_causal, scale=scale, enable_gqa=groups > 1
    )
    dtype = torch.promote_types(query.dtype, torch.float32)
    scores = query.to(dtype) @ key.to(dtype).repeat_interleave(groups, 1).mT
    scores = scores * scale
    if is_causal:
        scores = scores.where(torch.ones(scores.shape[-2:], dtype=torch.bool).tril(), -math.inf)
    total = (scores if attn_mask is None else scores + attn_mask).logsumexp(-1)
    return result, total.where(total != -math.inf, 0)


# Scans and sorts.


def _accumulate_as_result(op: Any, x: Tensor, dim: int, *, dtype: Any = None) -> Any:
    """torch-mlir takes no `dtype`."""
    wanted = dtype or (x.dtype if x.is_floating_point() or x.is_complex() else torch.int64)
    if dtype is None and x.dtype == wanted:
        return NotImplemented
    return op(x.to(wanted), dim).to(wanted)


RULES[aten.cumsum.default] = partial(_accumulate_as_result, torch.cumsum)
RULES[aten.cumprod.default] = partial(_accumulate_as_result, torch.cumprod)


def _scan(combine: Rule, tensors: list[Tensor], dim: int) -> list[Tensor]:
    """Combines each element with the one 1, 2, 4... places before it."""
    length = tensors[0].shape[dim]
    for step in (1 << power for power in range(max(length - 1, 0).bit_length())):
        earlier = [x.narrow(dim, 0, length - step) for x in tensors]
        later = [x.narrow(dim, step, length - step) for x in tensors]
        pairs = zip(tensors, combine(*earlier, *later), strict=True)
        tensors = [torch.cat([x.narrow(dim, 0, step), tail], dim) for x, tail in pairs]
    return [x.clone() for x in tensors]


@rule(aten.logcumsumexp.default)
def _logcumsumexp(x: Tensor, dim: int) -> Tensor:
    """torch-mlir sums the exponentials themselves, which overflow."""
    return _scan(lambda a, b: [torch.logaddexp(a, b)], [x], dim)[0]


def _scan_extremes(reaches: Rule, x: Tensor, dim: int) -> tuple[Tensor, Tensor]:
    def combine(old: Tensor, old_at: Tensor, new: Tensor, new_at: Tensor) -> list[Tensor]:
        is_new = reaches(new, old) | new.isnan()
        return [new.where(is_new, old), new_at.where(is_new, old_at)]

    extremes, positions = _scan(combine, [x, _count_along(x, dim).expand(x.shape)], dim)
    return extremes, positions.long()


RULES[aten.cummax.default] = partial(_scan_extremes, torch.ge)
RULES[aten.cummin.default] = partial(_scan_extremes, torch.le)


@rule(aten.sort.stable)
def _sort(x: Tensor, *, stable: bool | None, dim: int = -1, descending: bool = False) -> Any:
    """Every sort on the card is stable."""
    return aten.sort.default(x, dim, descending)


@rule(aten.kthvalue.default)
def _kthvalue(x: Tensor, k: int, dim: int = -1, keepdim: bool = False) -> tuple[Tensor, ...]:
    """torch-mlir selects by a loop that depends on the data."""
    parts = [part.narrow(dim, k - 1, 1) for part in x.sort(dim)]
    return tuple(part if keepdim else part.squeeze(dim) for part in parts)


# Moving elements.


@rule(aten.roll.default)
def _roll(x: Tensor, shifts: list[int], dims: Sequence[int] = ()) -> Tensor:
    """torch-mlir needs dimensions, and shifts within them."""
    if not dims:
        return x.flatten().roll(shifts, 0).view(x.shape)
    for shift, dim in zip(shifts, dims, strict=True):
        x = torch.cat(x.tensor_split([-shift % max(x.shape[dim], 1)], dim)[::-1], dim)
    return x


@rule(aten.take.default)
def _take(x: Tensor, index: Tensor) -> Tensor:
    return x.flatten()[index.flatten()].view(index.shape)


@rule(aten.index_put.default)
def _index_put(x: Tensor, indices: list[Any], values: Tensor, accumulate: bool = False) -> Any:
    """torch-mlir adds truths modulo 2, and lists a mask's positions in a tensor of unknown size."""
    if accumulate and x.dtype == torch.bool:
        return aten.index_put(x.int(), indices, values.int(), True).bool()
    *skipped, mask = indices
    if mask is None or mask.dtype != torch.bool or any(index is not None for index in skipped):
        return NotImplemented
    trailing = x.ndim - len(skipped) - mask.ndim
    if values.ndim > trailing:
        dim = values.ndim - trailing - 1
        if values.shape[dim] > 1:
            values = values.index_select(dim, (mask.flatten().cumsum(0) - 1).clamp(min=0))
            values = values.unflatten(dim, mask.shape)
        elif values.shape[dim] == 1:
            values = values.unflatten(dim, [1] * mask.ndim)
        else:
            return x.clone()
    mask = mask.view(*mask.shape, *[1] * trailing)
    return torch.where(mask, x + values if accumulate else values, x).to(x.dtype).view(x.shape)


@rule(aten.select_scatter.default)
def _select_scatter(x: Tensor, source: Tensor, dim: int, index: Any) -> Any:
    """For `x[index] = source`. PyTorch's decomposition must know `index`, and rewrites all of x."""
    if not isinstance(index, torch.SymInt):
        start = index % x.shape[dim]
        return x.slice_scatter(source.to(x.dtype).unsqueeze(dim), dim % x.ndim, start, start + 1)
    indices = [None] * (dim % x.ndim) + [torch.full([1], index)]
    return aten.index_put(x, indices, source.unsqueeze(dim))


def _scatter_along(op: Any, x: Tensor, dim: int, *args: Any, **kwargs: Any) -> Any:
    """torch-mlir crashes on a negative dimension."""
    return op(x, dim + x.ndim, *args, **kwargs) if dim < 0 else NotImplemented


for _op in aten.scatter.src, aten.scatter.value, aten.scatter_add.default:
    RULES[_op] = partial(_scatter_along, _op)


@rule(aten.scatter_reduce.two)
def _scatter_reduce(
    x: Tensor, dim: int, index: Tensor, source: Tensor, reduce: str, **options: Any
) -> Any:
    """torch-mlir rounds a mean of integers towards zero, where PyTorch rounds it down."""
    if reduce != "mean" or x.is_floating_point():
        return _scatter_along(aten.scatter_reduce.two, x, dim, index, source, reduce, **options)
    total, count = (
        start.scatter_reduce(dim, index, terms, "sum", **options)
        for start, terms in ((x, source), (torch.ones_like(x), torch.ones_like(source)))
    )
    return total // count


@rule(aten.scatter.reduce, aten.scatter.value_reduce)
def _scatter(x: Tensor, dim: int, index: Tensor, source: Any, *, reduce: str) -> Tensor:
    source = source if isinstance(source, Tensor) else x.new_full(index.shape, source)
    return x.scatter_reduce(dim, index, source, "sum" if reduce == "add" else "prod")


@rule(aten.as_strided.default)
def _stride_scalar(x: Tensor, size: list[int], _: list[int], offset: int | None = None) -> Any:
    """torch-mlir crashes on a scalar."""
    is_scalar = x.ndim == 0 and not offset and math.prod(size) == 1
    return x.view(size) if is_scalar else NotImplemented


@rule(aten.empty_strided.default)
def _empty_strided(size: list[int], stride: list[int], **options: Any) -> Tensor:
    return torch.empty(size, **options)


@rule(aten.copy.default)
def _copy(target: Tensor, source: Tensor, non_blocking: bool = False) -> Tensor:
    """A buffer that is overwritten is not read."""
    return source.to(target.dtype).expand(target.shape).clone()
