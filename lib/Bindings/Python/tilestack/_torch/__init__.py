"""Takes a torch.nn.Module to linalg, through torch.export and torch-mlir."""

import inspect
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import torch

from .._source import Source

try:
    import torch_mlir  # noqa: F401
except ImportError as error:
    raise ImportError(
        "PyTorch models need torch-mlir: install Tilestack's extra 'torch'"
    ) from error

from .entries import Entry, finish_entries
from .lowering import Lowering
from .rules import aten
from .state import trace_with_state
from .tracing import replay

# Tracing starts OpenMP's threads, for which the child of a fork would wait for ever.
os.register_at_fork(after_in_child=lambda: torch.set_num_threads(1))


def export(model: torch.nn.Module, examples: Sequence[Any], keywords: Mapping[str, Any]) -> Source:
    exported, call = trace_with_state(model, examples, keywords)
    lowering = Lowering(model, {"main": exported})
    names = list(call.state)
    entry = Entry(lowering.functions["main"], call.signature.names, names, names)
    finish_entries([entry], call.state)
    return Source(
        lowering.print(),
        type(model).__name__,
        constants=lowering.weights,
        signature=call.signature,
        unflatten=call.unflatten,
    )


def export_program(
    program: torch.export.ExportedProgram, examples: Sequence[Any], keywords: Mapping[str, Any]
) -> Source:
    """Traces it again, which fixes its shapes and applies our decompositions."""
    if not (examples or keywords):
        if not program.example_inputs:
            raise TypeError("the ExportedProgram holds no example inputs; give some")
        examples, keywords = program.example_inputs
    model = program.module()
    # It keeps the mode in which it was exported, and objects to being told another.
    model.eval = lambda: model
    # A constant that was loaded from a file is a view, which cannot be detached in place.
    for node in model.graph.find_nodes(op="call_function", target=aten.detach_.default):
        node.target = aten.detach.default
    # Keywords stand in the order of the exported call, which need not be that of the model.
    unordered = program.call_spec.in_spec.child(1).context
    signature = inspect.Signature(
        [
            parameter.replace(kind=parameter.KEYWORD_ONLY) if name in unordered else parameter
            for name, parameter in inspect.signature(model.forward).parameters.items()
        ]
    )

    def forward(*args: Any, **kwargs: Any) -> Any:
        return replay(model, *signature.bind(*args, **kwargs).arguments.values())

    forward.__signature__ = signature  # type: ignore[attr-defined]
    model.forward = forward
    source = export(model, examples, keywords)
    assert source.signature
    source.signature = replace(source.signature, unordered=unordered)
    return source
