"""The table that torch.export decomposes ops by."""

import functools
from typing import Any

import torch
from torch._decomp import get_decompositions
from torch_mlir.extras.fx_decomp_util import get_decomposition_table

from . import pooling, promotion, resampling
from .rules import RULES, Rule, aten

# PyTorch's own decompositions serve for these. torch-mlir overflows in the first two.
_BORROWED = (
    *(aten.logaddexp, aten.logaddexp2, aten.addmv, aten.dist),
    *(aten.narrow_copy, aten.permute_copy, aten.unbind_copy, aten.view_copy),
    *(aten.linalg_vector_norm, aten.norm, aten.fft_fftshift, aten.fft_ifftshift),
)


def _chain(rules: list[Rule]) -> Rule:
    def apply_first(*args: Any, **kwargs: Any) -> Any:
        for rule in rules:
            if (result := rule(*args, **kwargs)) is not NotImplemented:
                return result
        return NotImplemented

    return apply_first


@functools.cache
def get_table(may_spread: bool) -> dict[Any, Rule]:
    """For each op: our promotion, then our rule, then one of PyTorch's decompositions."""
    borrowed = get_decompositions(_BORROWED)
    defaults = torch.export.default_decompositions()
    borrowed |= {op: defaults[op] for op in (aten.linalg_norm.default, aten.linalg_norm.ord_str)}
    usual = {op: x for op, x in get_decomposition_table().items() if op not in pooling.KEPT}
    transposed = {} if may_spread else {aten.convolution.default: resampling.convolve_transposed}
    tables = promotion.get_rules(), RULES, transposed, borrowed, usual
    ops = {op for table in tables for op in table}
    return {op: _chain([table[op] for table in tables if op in table]) for op in ops}
