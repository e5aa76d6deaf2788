"""Reads an ONNX file, and gives its inputs the shapes of the examples."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from google.protobuf.message import DecodeError

from .._library import TilestackError


def read(path: Path) -> onnx.ModelProto:
    try:
        model = onnx.load_model_from_string(path.read_bytes())
    except DecodeError:
        raise TilestackError(f"{path} is not an ONNX model, or is cut short") from None
    if not model.graph.output:
        raise TilestackError(f"{path} holds no ONNX graph with outputs")
    try:
        onnx.load_external_data_for_model(model, str(path.parent))
    except (OSError, ValueError, onnx.checker.ValidationError) as error:
        raise TilestackError(f"{path}: cannot read its external data: {error}") from None
    for value in (*model.graph.input, *model.graph.output):
        if value.type.WhichOneof("value") not in ("tensor_type", None):
            raise TilestackError(f"{path}: {value.name!r} is not a tensor")
    return model


def get_inputs(model: onnx.ModelProto) -> list[onnx.ValueInfoProto]:
    """Older files list their weights among the inputs too."""
    weights = {tensor.name for tensor in model.graph.initializer}
    return [value for value in model.graph.input if value.name not in weights]


def get_sizes(value_type: onnx.TypeProto) -> list[int | str] | None:
    """A size that is left open is a name, or else '?'. None if even the rank is."""
    if not value_type.tensor_type.HasField("shape"):
        return None
    return [
        dim.dim_value if dim.HasField("dim_value") and dim.dim_value >= 0 else dim.dim_param or "?"
        for dim in value_type.tensor_type.shape.dim
    ]


def get_static_shape(value_type: onnx.TypeProto) -> list[int] | None:
    sizes = get_sizes(value_type)
    shape = [size for size in sizes or () if isinstance(size, int)]
    return shape if shape == sizes else None


def fix_shapes(model: onnx.ModelProto, examples: Mapping[str, Any]) -> None:
    for value in get_inputs(model):
        sizes = get_sizes(value.type)
        if not examples:
            if get_static_shape(value.type) is None:
                raise TypeError(
                    f"the input {value.name!r} has the shape {sizes or 'of any array'}; "
                    "give example inputs, which fix it"
                )
            continue
        shape = list(np.shape(examples[value.name]))
        if sizes is not None and (
            len(sizes) != len(shape)
            or any(isinstance(a, int) and a != b for a, b in zip(sizes, shape, strict=True))
        ):
            raise ValueError(f"the input {value.name!r} has the shape {sizes}, not {shape}")
        element = value.type.tensor_type.elem_type
        value.type.CopyFrom(onnx.helper.make_tensor_type_proto(element, shape))
