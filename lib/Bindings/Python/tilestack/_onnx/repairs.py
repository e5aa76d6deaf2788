"""Keeps from torch-mlir the nodes that it would lower wrongly, or not at all."""

import copy
from collections.abc import Mapping
from typing import Any

import onnx
import onnx.compose
import onnx.inliner
import onnx.parser
from onnx import TensorProto, helper

from .reading import get_sizes, get_static_shape

Types = Mapping[str, onnx.TypeProto]

_RANDOM = ("Random", "Bernoulli", "Multinomial")
# ONNX defines some ops by others. For these, torch-mlir's own lowering is right and shorter.
_KEPT = {
    *("CastLike", "Celu", "Clip", "DepthToSpace", "Elu", "Gelu", "Gemm", "GreaterOrEqual"),
    "GroupNormalization",
    *("HardSigmoid", "HardSwish", "LayerNormalization", "LeakyRelu", "LessOrEqual", "LogSoftmax"),
    *("Mish", "NegativeLogLikelihoodLoss", "PRelu", "Range", "ReduceL1", "ReduceL2"),
    *("ReduceLogSum", "ReduceLogSumExp", "ReduceSumSquare", "Relu", "Selu", "Shrink", "Softmax"),
    *("SoftmaxCrossEntropyLoss", "Softplus", "Softsign", "ThresholdedRelu"),
}
# torch-mlir ignores these attributes, or misreads them. None stands for any value but zero.
_ATTRIBUTES: dict[str, dict[str, Any]] = {
    "GridSample": {"mode": b"nearest"},
    "GRU": {"clip": None},
    "LSTM": {"clip": None, "input_forget": None},
    "Pad": {"mode": b"wrap"},
    "RNN": {"clip": None},
    "ScatterElements": {"reduction": b"mean"},
}
_INPUTS = {
    "GRU": {4: "sequence_lens"},
    "LSTM": {4: "sequence_lens", 7: "peepholes"},
    "RNN": {4: "sequence_lens"},
}
# These take unsigned integers for signed ones.
_SIGNED = {
    *("Abs", "Clip", "Div", "MaxPool", "Mod", "Pow", "PRelu", "ReduceL1", "ReduceL2", "ReduceMean"),
    *("ScatterElements", "ScatterND", "Shrink", "Sign", "TopK"),
}
# torch-mlir has no cast to these.
_WIDE_UNSIGNED = {TensorProto.UINT16, TensorProto.UINT32, TensorProto.UINT64}


def _get_elements(node: onnx.NodeProto, types: Types) -> list[int]:
    """The element type of each input; 0 if it is absent."""
    return [types[name].tensor_type.elem_type if name in types else 0 for name in node.input]


def find_problem(node: onnx.NodeProto, types: Types) -> str | None:
    """What of the node is not supported."""
    op, attributes = node.op_type, {x.name: helper.get_attribute_value(x) for x in node.attribute}
    if node.domain or not onnx.defs.has(op):
        return "an op outside ONNX's standard set"
    if op.startswith(_RANDOM):
        return "a random op"
    for name, refused in _ATTRIBUTES.get(op, {}).items():
        if (value := attributes.get(name)) and refused in (None, value):
            return f"{name}={value.decode() if isinstance(value, bytes) else value}"
    for position, name in _INPUTS.get(op, {}).items():
        if any(node.input[position : position + 1]):
            return f"the input {name}"
    if op in _SIGNED and _WIDE_UNSIGNED.intersection(_get_elements(node, types)):
        return "an unsigned type other than uint8"
    if op == "AveragePool" and attributes.get("ceil_mode") and attributes.get("count_include_pad"):
        return "ceil_mode with count_include_pad"
    if op == "DequantizeLinear" and get_static_shape(types[node.input[1]]) not in ([], [1]):
        return "more than one scale"
    if op == "QLinearMatMul" and len(get_sizes(types[node.input[0]]) or ()) > 2:
        return "a batch"
    return None


def _may_meet_unsigned(node: onnx.NodeProto, types: Types) -> bool:
    elements = _get_elements(node, types)
    for attribute in node.attribute:
        elements += [attribute.t.data_type, attribute.i if attribute.name == "to" else 0]
        elements += [tensor.data_type for tensor in attribute.g.initializer]
    is_unsigned = not {TensorProto.UINT8, *_WIDE_UNSIGNED}.isdisjoint(elements)
    return is_unsigned or node.op_type.endswith("QuantizeLinear")


def find_problem_in_body(
    node: onnx.NodeProto, loop: list[onnx.NodeProto], types: Types
) -> str | None:
    """No node is repaired there, and types are unknown. `loop` has the loop and all inside it."""
    if node.op_type == "LpNormalization":
        return "its use in a loop"
    if node.op_type in _SIGNED and any(_may_meet_unsigned(other, types) for other in loop):
        return "its use in a loop that has unsigned integers"
    return None


def _define_normalization(node: onnx.NodeProto) -> onnx.GraphProto:
    """torch-mlir divides a vector of zeros by its norm."""
    attributes = {"axis": -1, "p": 2} | {x.name: x.i for x in node.attribute}
    graph = onnx.parser.parse_graph(
        """definition (x) => (y) <int64[1] axes = {{{axis}}}, float unit = {{1}}> {{
            norm = ReduceL{p}(x, axes)
            is_positive = Cast<to = 9>(norm)
            one = CastLike(unit, x)
            divisor = Where(is_positive, norm, one)
            y = Div(x, divisor)
        }}""".format(**attributes)
    )
    graph = onnx.compose.add_prefix_graph(graph, f"{node.output[0]}/")
    graph.node.insert(0, helper.make_node("Identity", node.input, [graph.input[0].name]))
    graph.node.append(helper.make_node("Identity", [graph.output[0].name], node.output))
    return graph


def _widen(node: onnx.NodeProto, elements: list[int]) -> onnx.GraphProto:
    """The same node on a signed type that holds the values of uint8."""
    wide, result = copy.deepcopy(node), node.output[0]
    # MaxPool takes no wider integers.
    wider = TensorProto.FLOAT if node.op_type == "MaxPool" else TensorProto.INT32
    casts = []
    for position, (name, element) in enumerate(zip(node.input, elements, strict=True)):
        if element == TensorProto.UINT8:
            wide.input[position] = f"{result}/{position}"
            casts.append(helper.make_node("Cast", [name], [wide.input[position]], to=wider))
    wide.output[0] = f"{result}/wide"
    narrow = helper.make_node("Cast", [wide.output[0]], [result], to=elements[0])
    return onnx.GraphProto(node=[*casts, wide, narrow])


def spell_out(node: onnx.NodeProto, types: Types, opset: int) -> onnx.GraphProto | None:
    """A definition of the node by other ops, if one should be used."""
    if node.op_type == "LpNormalization":
        return _define_normalization(node)
    if node.op_type in _SIGNED and TensorProto.UINT8 in (elements := _get_elements(node, types)):
        return _widen(node, elements)
    schema = onnx.defs.get_schema(node.op_type, opset)
    if node.op_type in _KEPT or not (schema.has_function or schema.has_context_dependent_function):
        return None
    inputs, outputs = (list(dict.fromkeys(filter(None, x))) for x in (node.input, node.output))
    graph = helper.make_graph(
        [node],
        "definition",
        [helper.make_value_info(name, types[name]) for name in inputs],
        [helper.make_empty_tensor_value_info(name) for name in outputs],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)])
    graph = onnx.inliner.inline_selected_functions(
        model, [("", node.op_type)], inline_schema_functions=True
    ).graph
    if any(inner.op_type == node.op_type for inner in graph.node):
        return None
    prefix = f"{outputs[0]}/"
    return onnx.compose.add_prefix_graph(graph, prefix, rename_inputs=False, rename_outputs=False)
