"""Gives an op operands of a type and rank that torch-mlir gets right, and converts its results."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch._prims_common import ELEMENTWISE_TYPE_PROMOTION_KIND as _KINDS
from torch._prims_common import elementwise_dtypes, is_integer_dtype
from torch.utils import _pytree as pytree

from .rules import Rule, aten

# The ops that compute with their operands, but are tagged neither pointwise nor reduction.
_UNTAGGED = {
    *("cat", "div", "pow", "mm", "bmm", "convolution"),
    *("sort", "topk", "kthvalue", "cumsum", "cumprod", "cummax", "cummin", "logcumsumexp"),
    *("gather", "index_select", "scatter", "scatter_add", "scatter_reduce"),
    *("_softmax", "_log_softmax", "logsumexp"),
}
# Those that take true for -1, or add truths modulo 2.
_SIGNED = {
    *(aten.add, aten.lt, aten.le, aten.gt, aten.ge, aten.maximum, aten.minimum, aten.sign),
    *(aten.max, aten.min, aten.amax, aten.amin, aten.sort, aten.topk, aten.prod),
    *(aten.scatter_add, aten.scatter_reduce),
}
_SCALING = {aten.add, aten.sub, aten.mul, aten.div}
# Those that compare with a number as it is given.
_CLAMPING = {aten.clamp, aten.clamp_min, aten.clamp_max, aten.hardtanh}
_HALF = torch.finfo(torch.float16)


def _get_computing_ops() -> Iterator[Any]:
    for qualified in torch._C._dispatch_get_all_op_names():
        namespace, _, name = qualified.partition("::")
        if namespace != "aten":
            continue
        packet, _, overload = name.partition(".")
        op = getattr(getattr(aten, packet), overload or "default")
        computes = packet in _UNTAGGED or {torch.Tag.pointwise, torch.Tag.reduction} & {*op.tags}
        if computes and packet != "clone" and not op._schema.is_mutable and not op._can_decompose():
            yield op


def _predict(op: Any, args: Any, kwargs: Any) -> Any:
    """The results of an op, without their values and without a trace."""
    with torch.utils._python_dispatch._disable_current_modes():
        args, kwargs = pytree.tree_map_only(
            Tensor, lambda x: torch.empty(x.shape, dtype=x.dtype, device="meta"), (args, kwargs)
        )
        return op(*args, **kwargs)


def _call_converted(op: Any, convert: Callable[[Tensor], Tensor], args: Any, kwargs: Any) -> Any:
    predicted = _predict(op, args, kwargs)
    args, kwargs = pytree.tree_map_only(Tensor, convert, (args, kwargs))
    if kwargs.get("dtype") == torch.uint8:
        kwargs["dtype"] = torch.int32
    results = op(*args, **kwargs)
    return pytree.tree_map(lambda x, like: x.to(like.dtype).view(like.shape), results, predicted)


def _widen(narrow: torch.dtype, wide: torch.dtype) -> Callable[[Tensor], Tensor]:
    return lambda x: x.to(wide) if x.dtype == narrow else x


def _choose_conversion(op: Any, leaves: list[Any]) -> Callable[[Tensor], Tensor] | None:
    tensors = [leaf for leaf in leaves if isinstance(leaf, Tensor)]
    dtypes = {tensor.dtype for tensor in tensors}
    # torch-mlir takes a uint8 for signed, except in a cast.
    if torch.uint8 in dtypes and (op is not aten.cat.default or len(dtypes) > 1):
        return _widen(torch.uint8, torch.int32)
    # It crashes where it must convert a number to int8.
    if torch.int8 in dtypes and torch.Tag.pointwise in op.tags:
        return _widen(torch.int8, torch.int32)
    if op.overloadpacket in _SIGNED and tensors[0].dtype == torch.bool:
        return _widen(torch.bool, torch.int32)
    # It rounds a number to F16 before it is used, where PyTorch rounds only the result.
    if op.overloadpacket in _SCALING and dtypes == {torch.float16}:
        numbers = [abs(leaf) for leaf in leaves if isinstance(leaf, int | float)]
        if any(0 < x < _HALF.tiny or _HALF.max < x < torch.inf for x in numbers):
            return _widen(torch.float16, torch.float32)
    # PyTorch lets a scalar have one dimension.
    has_dim = any(argument.name == "dim" for argument in op._schema.arguments)
    if has_dim and any(tensor.ndim == 0 for tensor in tensors):
        return torch.atleast_1d  # type: ignore[no-any-return]
    return None


def _wrap_scalars(op: Any, args: Any, kwargs: Any) -> Any:
    """PyTorch wraps scalars into the type of an integer tensor, so that a uint8 of 255 equals -1.

    Returns the arguments with such scalars, or None if they would be the same.
    """
    operands = [x for x in args if isinstance(x, Tensor | int | float)]
    if not operands or torch.Tag.pointwise not in op.tags:
        return None
    dtype, _ = elementwise_dtypes(*operands, type_promotion_kind=_KINDS.DEFAULT)
    if not is_integer_dtype(dtype) or dtype.itemsize == 8:
        return None
    low, high = torch.iinfo(dtype).min, torch.iinfo(dtype).max

    def exceeds(x: Any) -> bool:
        if isinstance(x, Tensor):
            return bool(torch.promote_types(x.dtype, dtype) != dtype)
        return type(x) is int and not low <= x <= high and op.overloadpacket not in _CLAMPING

    def wrap(x: Any) -> Any:
        return x.to(dtype) if isinstance(x, Tensor) else low + (x - low) % (high - low + 1)

    if not any(map(exceeds, args)) or _predict(op, args, kwargs).is_floating_point():
        return None
    return [wrap(x) if exceeds(x) else x for x in args]


def _promote(op: Any, /, *args: Any, **kwargs: Any) -> Any:
    if wrapped := _wrap_scalars(op, args, kwargs):
        return op(*wrapped, **kwargs)
    convert = _choose_conversion(op, pytree.tree_leaves((args, kwargs)))
    return _call_converted(op, convert, args, kwargs) if convert else NotImplemented


def get_rules() -> dict[Any, Rule]:
    return {op: partial(_promote, op) for op in _get_computing_ops()}
