"""Takes an ONNX file to linalg, through torch-mlir's importer."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from .._signature import Signature
from .._source import Source

try:
    import onnx  # noqa: F401
    import torch_mlir  # noqa: F401
except ImportError as error:
    raise ImportError(
        "ONNX files need onnx and torch-mlir: install Tilestack's extra 'onnx'"
    ) from error

from .lowering import lower
from .reading import fix_shapes, get_inputs, read
from .specializing import specialize


def export(path: Path, examples: Sequence[Any], keywords: Mapping[str, Any]) -> Source:
    model = read(path)
    signature = Signature([value.name for value in get_inputs(model)])
    fix_shapes(model, signature.bind(examples, keywords) if examples or keywords else {})
    outputs = [value.name for value in model.graph.output]
    model, weights = specialize(model, path.name)
    return Source(
        lower(model, weights, path.name),
        str(path),
        constants=weights,
        signature=signature,
        unflatten=lambda arrays: dict(zip(outputs, arrays, strict=True)),
    )
