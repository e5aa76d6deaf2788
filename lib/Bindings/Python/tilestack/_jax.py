"""Takes a JAX function to linalg, through StableHLO."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ._library import TilestackError
from ._results import Results
from ._signature import Signature, name_examples, name_positions
from ._source import Source, name_arguments, print_module
from ._trees import flatten, get_key, get_structures, join

try:
    import jax
    from jax.interpreters.mlir import make_ir_context
    from jaxlib.mlir import ir, passmanager
    from jaxlib.mlir.dialects import stablehlo
except ImportError as error:
    raise ImportError(
        "a function is compiled as JAX, which is missing: install Tilestack's extra 'jax'"
    ) from error

_PROCESS = os.getpid()
_TO_LINALG = (
    "builtin.module(func.func(chlo-legalize-to-stablehlo,stablehlo-legalize-to-linalg),"
    "canonicalize,cse)"
)

stablehlo.register_stablehlo_passes()
jax.tree_util.register_pytree_node(Results, lambda r: (tuple(r), None), lambda _, r: tuple(r))


def _lower(text: str, names: Sequence[str]) -> bytes:
    with make_ir_context():
        module = ir.Module.parse(text)
        main = ir.SymbolTable(module.operation)["main"]
        if len(main.arguments) != len(names):
            raise TilestackError(
                "the function has state or effects, such as a jax.Ref that it closes over, "
                "but a program keeps nothing between calls; pass the value in and return it"
            )
        try:
            passmanager.PassManager.parse(_TO_LINALG).run(module.operation)
        except ir.MLIRError as error:
            raise TilestackError(f"JAX cannot lower the function to linalg: {error}") from None
        name_arguments(ir, main, names)
        return print_module(module, "stablehlo")


def _name_leaves(tree: Any, root: str) -> list[tuple[str, Any]]:
    """In JAX's order, which is that of the function's arguments."""
    leaves = jax.tree.leaves_with_path(tree)
    return [(join(root, *map(get_key, path)), leaf) for path, leaf in leaves]


def export(
    function: Callable[..., Any],
    examples: Sequence[Any],
    keywords: Mapping[str, Any],
    parameters: Sequence[int],
) -> Source:
    """Makes each leaf of the examples an argument, with a name such as `layers.0.bias`."""
    if os.getpid() != _PROCESS:
        raise TilestackError("JAX's threads do not survive a fork; use the 'spawn' start method")
    if outside := [position for position in parameters if not 0 <= position < len(examples)]:
        raise ValueError(f"parameter {outside[0]} is not among the {len(examples)} example inputs")
    positions = name_positions(function, len(examples))
    call = name_examples(function, examples, keywords)
    fixed = {key: value for key, value in keywords.items() if isinstance(value, int | str)}
    traced = [key for key in call if key in keywords and key not in fixed]

    def apply(*trees: Any) -> Any:
        named = dict(zip(traced, trees[len(examples) :], strict=True))
        return function(*trees[: len(examples)], **named, **fixed)

    roots = [root for root in call if root not in fixed]
    names = [name for root in roots for name, _ in _name_leaves(call[root], root)]
    resident = dict(pair for p in parameters for pair in _name_leaves(examples[p], positions[p]))
    lowered = jax.jit(apply, keep_unused=True).lower(*(call[root] for root in roots))
    results = lowered.out_tree
    is_flat = jax.tree_util.treedef_is_leaf(results)
    fixed_leaves = {name: None for name, leaf in flatten(call) if leaf is None} | fixed
    return Source(
        _lower(lowered.as_text(debug_info=True), names),
        getattr(function, "__name__", "function"),
        [index for index, name in enumerate(names) if name in resident],
        {n: leaf for n, leaf in resident.items() if not isinstance(leaf, jax.ShapeDtypeStruct)},
        signature=Signature(names, set(resident), positions, fixed_leaves, get_structures(call)),
        unflatten=None if is_flat else results.unflatten,
    )
