"""Makes the conversions explicit that torch-mlir gets wrong where PyTorch implies them."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.utils import _pytree as pytree

from .rules import Rule, aten

# Those that compute with their operands, but have neither tag.
_UNTAGGED = ("cat", "sort", "topk", "cumsum", "cumprod", "mm", "bmm", "div", "pow", "copy")
_HALF = torch.finfo(torch.float16)
_SCALED = (aten.add, aten.sub, aten.mul, aten.div)


def _get_computing_ops() -> Iterator[Any]:
    for qualified in torch._C._dispatch_get_all_op_names():
        namespace, _, name = qualified.partition("::")
        if namespace != "aten":
            continue
        packet, _, overload = name.partition(".")
        op = getattr(getattr(aten, packet), overload or "default")
        computes = packet in _UNTAGGED or {torch.Tag.pointwise, torch.Tag.reduction} & {*op.tags}
        if computes and not op._schema.is_mutable and not op._can_decompose():
            yield op


def _predict(op: Any, args: Any, kwargs: Any) -> Any:
    """The results of an op, without their values and without a trace."""
    with torch.utils._python_dispatch._disable_current_modes():
        args, kwargs = pytree.tree_map_only(
            Tensor, lambda x: torch.empty(x.shape, dtype=x.dtype, device="meta"), (args, kwargs)
        )
        return op(*args, **kwargs)


def _compute_wider(op: Any, narrow: torch.dtype, wide: torch.dtype, args: Any, kwargs: Any) -> Any:
    predicted = _predict(op, args, kwargs)
    args, kwargs = pytree.tree_map_only(
        Tensor, lambda x: x.to(wide) if x.dtype == narrow else x, (args, kwargs)
    )
    return pytree.tree_map(lambda x, like: x.to(like.dtype), op(*args, **kwargs), predicted)


def _promote(op: Any, /, *args: Any, **kwargs: Any) -> Any:
    leaves = pytree.tree_leaves((args, kwargs))
    dtypes = {leaf.dtype for leaf in leaves if isinstance(leaf, Tensor)}
    # torch-mlir takes a uint8 for signed, except in a cast.
    if torch.uint8 in dtypes and op is not aten.clone.default:
        return _compute_wider(op, torch.uint8, torch.int32, args, kwargs)
    # It rounds a number to F16 before it is used, where PyTorch rounds only the result.
    if dtypes == {torch.float16} and op.overloadpacket in _SCALED:
        numbers = [abs(leaf) for leaf in leaves if isinstance(leaf, int | float)]
        if any(0 < x < _HALF.tiny or _HALF.max < x < torch.inf for x in numbers):
            return _compute_wider(op, torch.float16, torch.float32, args, kwargs)
    return NotImplemented


def get_rules() -> dict[Any, Rule]:
    return {op: partial(_promote, op) for op in _get_computing_ops()}
