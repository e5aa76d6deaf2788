"""Takes a JAX function to linalg, through StableHLO."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any

from ._library import TilestackError
from ._source import Source, name_arguments, print_module

try:
    import jax
    from jax.interpreters.mlir import make_ir_context
    from jaxlib.mlir import ir, passmanager
    from jaxlib.mlir.dialects import stablehlo
except ImportError as error:
    raise ImportError(
        "a function is compiled as JAX, which is missing: install Tilestack's extra 'jax'"
    ) from error

_TO_LINALG = (
    "builtin.module(func.func(chlo-legalize-to-stablehlo,stablehlo-legalize-to-linalg),"
    "canonicalize,cse)"
)

stablehlo.register_stablehlo_passes()


def _name_examples(function: Callable[..., Any], count: int) -> list[str]:
    declared = [
        parameter.name
        for parameter in inspect.signature(function).parameters.values()
        if parameter.kind in (parameter.POSITIONAL_ONLY, parameter.POSITIONAL_OR_KEYWORD)
    ]
    return declared[:count] + [f"arg{position}" for position in range(len(declared), count)]


def _lower(function: Callable[..., Any], examples: Sequence[Any], names: list[str]) -> bytes:
    text = jax.jit(function, keep_unused=True).lower(*examples).as_text(debug_info=True)
    with make_ir_context():
        module = ir.Module.parse(text)
        try:
            passmanager.PassManager.parse(_TO_LINALG).run(module.operation)
        except ir.MLIRError as error:
            raise TilestackError(f"JAX cannot lower the function to linalg: {error}") from None
        name_arguments(ir, ir.SymbolTable(module.operation)["main"], names)
        return print_module(module, "stablehlo")


def export(
    function: Callable[..., Any], examples: Sequence[Any], parameters: Sequence[int]
) -> Source:
    """Makes each leaf of the examples an argument, with a name such as `layers.0.bias`."""
    if outside := [position for position in parameters if not 0 <= position < len(examples)]:
        raise ValueError(f"parameter {outside[0]} is not among the {len(examples)} example inputs")
    names: list[str] = []
    positions, weights = [], {}
    for position, root in enumerate(_name_examples(function, len(examples))):
        for path, leaf in jax.tree.leaves_with_path(examples[position]):
            branch = jax.tree_util.keystr(path, simple=True, separator=".")
            names.append(f"{root}.{branch}" if path else root)
            if position in parameters:
                positions.append(len(names) - 1)
                if not isinstance(leaf, jax.ShapeDtypeStruct):
                    weights[names[-1]] = leaf
    text = _lower(function, examples, names)
    return Source(text, getattr(function, "__name__", "function"), positions, weights)
