"""Gives every value of a graph its shape, and does the exporter's arithmetic on shapes."""

import math
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import onnx
import onnx.inliner
import onnx.reference
import onnx.version_converter
from onnx import helper, numpy_helper

from .._arrays import Array
from .._library import TilestackError
from .reading import get_inputs, get_static_shape
from .repairs import find_problem, find_problem_in_body, spell_out

# torch-mlir reads some ops of earlier sets, such as Softmax, by their later meaning.
_OLDEST_OPSET = 18
# Larger constants are left to the compiler, which need not write them out.
_MOST_FOLDED = 1024


def describe(node: onnx.NodeProto) -> str:
    return f"{node.op_type} {node.name or next(filter(None, node.output), '')}"


def _get_graphs(node: onnx.NodeProto) -> list[onnx.GraphProto]:
    return [attribute.g for attribute in node.attribute if attribute.HasField("g")]


def _walk(node: onnx.NodeProto) -> Iterator[onnx.NodeProto]:
    yield node
    for graph in _get_graphs(node):
        for inner in graph.node:
            yield from _walk(inner)


def _get_reads(node: onnx.NodeProto) -> Iterator[str]:
    """The node's inputs, and the names that its subgraphs use."""
    for inner in _walk(node):
        yield from filter(None, inner.input)
        yield from (value.name for graph in _get_graphs(inner) for value in graph.output)


def _is_weight(tensor: onnx.TensorProto) -> bool:
    name = onnx.TensorProto.DataType.Name(tensor.data_type)
    return name in ("FLOAT", "FLOAT16", "BFLOAT16", "DOUBLE") and math.prod(tensor.dims) > 8


def _take_weights(graph: onnx.GraphProto) -> dict[str, Array]:
    """Makes inputs of them, since ONNX's passes copy the model and take at most 2 GB."""
    weights = {x.name: numpy_helper.to_array(x) for x in graph.initializer if _is_weight(x)}
    inputs = [value for value in graph.input if value.name not in weights] + [
        helper.make_tensor_value_info(x.name, x.data_type, x.dims)
        for x in graph.initializer
        if x.name in weights
    ]
    kept = [tensor for tensor in graph.initializer if tensor.name not in weights]
    del graph.initializer[:], graph.input[:], graph.value_info[:]
    graph.initializer.extend(kept)
    graph.input.extend(inputs)
    return weights


def _upgrade(model: onnx.ModelProto, file: str) -> onnx.ModelProto:
    for opset in model.opset_import:
        if opset.domain == "ai.onnx":
            opset.domain = ""
    # Exporters often declare the shapes of the one example that they traced.
    for value in model.graph.output:
        value.type.tensor_type.ClearField("shape")
    try:
        if model.functions:
            model = onnx.inliner.inline_local_functions(model)
        if any(not x.domain and x.version < _OLDEST_OPSET for x in model.opset_import):
            model = onnx.version_converter.convert_version(model, _OLDEST_OPSET)
    except Exception as error:
        raise TilestackError(
            f"{file}: ONNX cannot bring the model to opset {_OLDEST_OPSET}: {error}"
        ) from error
    return model


class _Specializer:
    """Visits each node once. ONNX's own inference loses shapes that go through most ops."""

    def __init__(self, model: onnx.ModelProto, file: str) -> None:
        self._model, self._file = model, file
        self._opsets = {opset.domain: opset.version for opset in model.opset_import}
        self.types = {value.name: value.type for value in model.graph.input}
        self.constants: dict[str, onnx.TensorProto] = {}
        self.nodes: list[onnx.NodeProto] = []

    def add_graph(self, graph: onnx.GraphProto) -> None:
        for tensor in graph.initializer:
            self._add_constant(tensor)
        for node in graph.node:
            try:
                self._add_node(node)
            except TilestackError:
                raise
            except Exception as error:
                problem = f"{type(error).__name__}: {error}"
                raise TilestackError(f"{self._file}: {describe(node)}: {problem}") from error

    def _add_constant(self, tensor: onnx.TensorProto) -> None:
        self.constants[tensor.name] = tensor
        self.types[tensor.name] = helper.make_tensor_type_proto(tensor.data_type, tensor.dims)

    def _add_node(self, node: onnx.NodeProto) -> None:
        if node.op_type == "If" and node.input[0] in self.constants:
            return self._take_branch(node)
        nodes = list(_walk(node))
        for inner in nodes:
            problem = find_problem(inner, self.types)
            if inner is not node:
                problem = problem or find_problem_in_body(inner, nodes, self.types)
            if problem:
                raise TilestackError(f"{self._file}: {describe(inner)}: {problem} is not supported")
        if definition := spell_out(node, self.types, self._opsets[""]):
            return self.add_graph(definition)
        reads = [name for name in _get_reads(node) if name in self.types]
        self.types |= onnx.shape_inference.infer_node_outputs(
            onnx.defs.get_schema(node.op_type, self._opsets[""]),
            node,
            {name: self.types[name] for name in reads},
            {name: self.constants[name] for name in reads if name in self.constants},
            opset_imports=list(self._model.opset_import),
        )
        if (operands := self._get_known_operands(node, reads)) is None:
            return self.nodes.append(node)
        evaluator = onnx.reference.ReferenceEvaluator(node, opsets=self._opsets)
        for name, array in zip(node.output, evaluator.run(None, operands), strict=True):
            dtype = helper.tensor_dtype_to_np_dtype(self.types[name].tensor_type.elem_type)
            self._add_constant(numpy_helper.from_array(np.asarray(array, dtype), name))

    def _get_known_operands(self, node: onnx.NodeProto, reads: list[str]) -> dict[str, Any] | None:
        """None unless the node should be evaluated now."""
        if node.op_type in ("Shape", "Size"):
            shape = get_static_shape(self.types[reads[0]])
            return None if shape is None else {reads[0]: np.broadcast_to(0, shape)}
        is_plain = all(node.output) and node.op_type != "Dropout" and not _get_graphs(node)
        if not is_plain or any(name not in self.constants for name in reads):
            return None
        shapes = [get_static_shape(self.types[name]) for name in node.output]
        if reads and any(shape is None or math.prod(shape) > _MOST_FOLDED for shape in shapes):
            return None
        return {name: numpy_helper.to_array(self.constants[name]) for name in reads}

    def _take_branch(self, node: onnx.NodeProto) -> None:
        is_true = numpy_helper.to_array(self.constants[node.input[0]]).item()
        branch = helper.get_node_attr_value(node, "then_branch" if is_true else "else_branch")
        self.add_graph(branch)
        for value, name in zip(branch.output, node.output, strict=True):
            self._add_node(helper.make_node("Identity", [value.name], [name]))


def _keep_needed(nodes: list[onnx.NodeProto], outputs: Iterable[str]) -> tuple[list[Any], set[str]]:
    """The nodes on which the outputs depend, and the names that they read."""
    kept, needed = [], set(outputs)
    for node in reversed(nodes):
        if needed.intersection(node.output):
            kept.append(node)
            needed.update(_get_reads(node))
    return kept[::-1], needed


def specialize(model: onnx.ModelProto, file: str) -> tuple[onnx.ModelProto, dict[str, Array]]:
    """A model whose weights are initializers without data, and those weights by name."""
    inputs = [value.name for value in get_inputs(model)]
    weights = _take_weights(model.graph)
    model = _upgrade(model, file)
    specializer = _Specializer(model, file)
    specializer.add_graph(model.graph)
    types, outputs = specializer.types, [value.name for value in model.graph.output]
    nodes, needed = _keep_needed(specializer.nodes, outputs)
    if missing := [name for name in outputs if name not in types]:
        raise TilestackError(f"{file}: no node computes the output {missing[0]!r}")

    def describe_values(names: Iterable[str]) -> list[onnx.ValueInfoProto]:
        return [helper.make_value_info(name, types[name]) for name in names if name in types]

    weights = {name: array for name, array in weights.items() if name in needed}
    constants = [tensor for name, tensor in specializer.constants.items() if name in needed] + [
        onnx.TensorProto(name=name, data_type=types[name].tensor_type.elem_type, dims=array.shape)
        for name, array in weights.items()
    ]
    graph = helper.make_graph(
        nodes,
        "main",
        describe_values(inputs),
        describe_values(outputs),
        constants,
        value_info=describe_values([*weights, *(name for node in nodes for name in node.output)]),
    )
    return helper.make_model(graph, opset_imports=model.opset_import), weights
