"""Takes a specialised ONNX graph to linalg."""

import re
import subprocess
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

import onnx
from torch_mlir import _mlir_libs, ir
from torch_mlir.dialects import torch as torch_dialect
from torch_mlir.extras import onnx_importer

from .._library import TilestackError
from .._source import name_arguments, print_module
from .._torch_mlir import TO_LINALG, create_literal, elide, mark_unsigned
from .specializing import describe

_OPT = Path(_mlir_libs.__file__).with_name("torch-mlir-opt")
_PIPELINE = f"builtin.module(torch-onnx-to-torch-backend-pipeline,{TO_LINALG})"


def _import_graph(importer: Any, weights: Collection[str]) -> None:
    """Imports the weights first, and without their bytes."""
    with importer._c, ir.InsertionPoint(importer._b):
        for name in weights:
            tensor = importer._gi.initializer_map.pop(name)
            with ir.Location.name(name):
                value = elide(name, importer._cc.tensor_proto_to_builtin_type(tensor))
                importer._nv_map[name] = create_literal(value)
    importer.import_all()


def _locate(operation: Any) -> Any:
    """Makes a file of a node's name, which messages then begin with."""
    # If an op has no lowering, torch-mlir often blames a constant that it uses.
    is_constant = not operation.operands and len(operation.results) == 1
    use = next(iter(operation.result.uses), None) if is_constant else None
    if isinstance(location := (use.owner if use else operation).location, ir.NameLoc):
        operation.location = ir.Location.file(location.name_str, 0, 0, operation.context)
    return ir.WalkResult.ADVANCE


def _import(model: onnx.ModelProto, weights: Collection[str], file: str) -> Any:
    # A node's name becomes its location.
    for node in model.graph.node:
        node.name = f"{file}: {describe(node)}"
    context = ir.Context()
    torch_dialect.register_dialect(context)
    info = onnx_importer.ModelInfo(model)
    module = info.create_module(context)
    try:
        importer = onnx_importer.NodeImporter.define_function(info.main_graph, module.operation)
        _import_graph(importer, weights)
    except Exception as error:
        raise TilestackError(f"{file}: torch-mlir cannot import the model: {error}") from error
    module.operation.walk(_locate)
    return module


def _explain(messages: str, file: str) -> TilestackError:
    if error := re.search("^(?:(.*):0:0|.*): error: (.{0,300})", messages, re.MULTILINE):
        reason = re.sub("failed to legalize.*", "it has nothing for these operands", error[2])
        return TilestackError(f"{error[1] or file}: error: torch-mlir cannot lower it: {reason}")
    return TilestackError(f"{file}: error: torch-mlir crashed on the model")


def _run_passes(module: Any, file: str) -> bytes:
    """In another process, because some graphs make torch-mlir crash, or loop for ever."""
    text: bytes = module.operation.get_asm(binary=True, enable_debug_info=True)
    flags = f"--pass-pipeline={_PIPELINE}", "--mlir-print-debuginfo", "--mlir-print-op-generic"
    seconds = 60 + text.count(b"\n") // 20
    try:
        run = subprocess.run([_OPT, *flags], input=text, capture_output=True, timeout=seconds)
    except subprocess.TimeoutExpired:
        raise TilestackError(f"{file}: error: torch-mlir has not ended after {seconds} s") from None
    if run.returncode:
        raise _explain(run.stderr.decode(errors="replace"), file)
    return run.stdout


def _find_unsigned(values: Iterable[onnx.ValueInfoProto]) -> list[bool]:
    names = (onnx.TensorProto.DataType.Name(value.type.tensor_type.elem_type) for value in values)
    return [name.startswith("UINT") for name in names]


def lower(model: onnx.ModelProto, weights: Collection[str], file: str) -> bytes:
    text = _run_passes(_import(model, weights, file), file)
    # In the first context, the keys of the weights are taken.
    context = ir.Context()
    context.allow_unregistered_dialects = True
    module = ir.Module.parse(text, context)
    main = ir.SymbolTable(module.operation)["main"]
    name_arguments(ir, main, [value.name for value in model.graph.input])
    mark_unsigned(main, _find_unsigned(model.graph.input), _find_unsigned(model.graph.output))
    return print_module(module, "tm_tensor")
