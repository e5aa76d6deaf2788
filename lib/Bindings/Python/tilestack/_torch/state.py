"""Finds what a model's calls leave behind for later ones, and makes that its state."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import torch
from torch.utils import _pytree as pytree

from .._library import TilestackError
from .tracing import Call, trace


class _Numbering:
    """Gives equal numbers to the values that a graph computes in the same way."""

    def __init__(self, exported: torch.export.ExportedProgram) -> None:
        self._exported = exported
        self._numbers: dict[Hashable, int] = {}

    def number_values(self, inputs: list[str]) -> dict[torch.fx.Node, int]:
        """Knows the placeholders that are called `inputs` by their positions alone."""
        known: dict[str, Hashable] = {name: index for index, name in enumerate(inputs)}
        # Each call of torch.tensor makes a constant of its own.
        for name, key in self._exported.graph_signature.inputs_to_lifted_tensor_constants.items():
            value = self._exported.constants[key].detach().contiguous()
            known[name] = value.dtype, value.shape, bytes(value.flatten().view(torch.uint8).numpy())

        values: dict[torch.fx.Node, int] = {}
        for node in self._exported.graph.nodes:
            key = known.get(node.name, node.name) if node.op == "placeholder" else node.target
            if node.op == "get_attr":
                key = getattr(self._exported.graph_module, node.target).code
            leaves: list[Any] = pytree.tree_leaves((node.args, node.kwargs))
            operands = [values[x] if isinstance(x, torch.fx.Node) else repr(x) for x in leaves]
            values[node] = self._numbers.setdefault((key, *operands), len(self._numbers))
        return values


def _is_repeatable(call: Call) -> bool:
    """Whether a second call computes from its inputs just what the first does from its own."""
    exported = call.trace(calls=2)
    inputs = list(exported.graph_signature.user_inputs)
    results = exported.graph.output_node().args[0]
    numbering = _Numbering(exported)
    first = numbering.number_values(inputs[: len(inputs) // 2])
    second = numbering.number_values(inputs[len(inputs) // 2 :])
    middle = len(results) // 2
    return [first[r] for r in results[:middle]] == [second[r] for r in results[middle:]]


def trace_with_state(
    model: torch.nn.Module, examples: Sequence[Any], keywords: Mapping[str, Any]
) -> tuple[torch.export.ExportedProgram, Call]:
    """A plain attribute that `forward` assigns is state only if a later call depends on it."""
    exported, call = trace(model, examples, keywords)
    while call.changed and not _is_repeatable(call):
        if not call.keep(call.changed):
            raise TilestackError(
                f"forward changes {', '.join(map(repr, sorted(call.changed)))}, and its next call "
                "would see that, but a program keeps only tensors of one shape and type between "
                "calls; make it such a buffer"
            )
        exported = call.trace()
    return exported, call
