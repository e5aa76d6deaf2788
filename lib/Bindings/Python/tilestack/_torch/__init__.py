"""Takes a torch.nn.Module to linalg, through torch.export and torch-mlir."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch

from .._source import Source

try:
    import torch_mlir  # noqa: F401
except ImportError as error:
    raise ImportError(
        "PyTorch models need torch-mlir: install Tilestack's extra 'torch'"
    ) from error

from .lowering import lower
from .state import check_stateless
from .tracing import trace


def export(model: torch.nn.Module, examples: Sequence[Any], keywords: Mapping[str, Any]) -> Source:
    exported, call = trace(model, examples, keywords)
    check_stateless(call)
    text, constants = lower(exported, model, call.signature.names)
    return Source(
        text,
        type(model).__name__,
        constants=constants,
        signature=call.signature,
        unflatten=call.unflatten,
    )
