"""Takes an exported graph to linalg, through torch-mlir."""

import itertools
import re
from collections.abc import Iterable, Mapping
from typing import Any

import torch
from torch.export import ExportedProgram
from torch_mlir import ir, passmanager
from torch_mlir.dialects import torch as torch_dialect
from torch_mlir.extras import fx_importer

from .._library import TilestackError
from .._source import print_module
from .._torch_mlir import TO_LINALG, create_literal, elide, mark_unsigned
from .control_flow import ControlFlowImporter
from .repairs import (
    copy_listed_weights,
    hide_dividends,
    remove_empty_tensors,
    split_assertions,
    widen_new_bytes,
)

_TO_LINALG = (
    "builtin.module(func.func(torch-match-quantized-custom-ops),"
    f"torchdynamo-export-to-torch-backend-pipeline,{TO_LINALG})"
)


class _ElideWeights(fx_importer.FxImporterHooks):
    """Leaves weights out of the IR, where torch-mlir would print each of them three times."""

    def __init__(self, model: torch.nn.Module) -> None:
        named = itertools.chain(model.named_parameters(), model.named_buffers())
        self.keys = {id(tensor): name for name, tensor in named}
        self.weights: dict[str, Any] = {}
        self.attributes: dict[str, Any] = {}

    def resolve_literal(self, importer: Any, literal: Any, info: Any) -> Any:
        # torch-mlir folds integers and scalars, so it must see their values.
        is_weight = isinstance(literal, torch.Tensor) and literal.is_floating_point()
        if not is_weight or literal.numel() <= 1:
            return None
        key = self.keys.setdefault(id(literal), f"tensor#{len(self.weights)}")
        if key not in self.weights:
            self.weights[key] = literal
            self.attributes[key] = elide(key, fx_importer.create_mlir_tensor_type(literal))
        return create_literal(self.attributes[key])


def _get_op_name(node: torch.fx.Node) -> str:
    """The op that the model called, of which `node` may be a part."""
    sources = node.meta.get("from_node")
    return str(sources[0].target if sources else node.target)


def _refuse(location: Any, reason: str) -> TilestackError:
    """Reads an op's name and the lines that led to it from a location of `_NodeImporter`."""
    text = str(location)
    name = re.search(r'"([^"]+)"[()]', text)
    places = [f"{file}:{line}" for file, line in re.findall(r'"([^"]+)":(\d+)', text)]
    op = repr(name[1]) if name else "the model"
    message = f"error: torch-mlir cannot lower {op}: {reason}"
    callers = "".join(f"\n{place}: note: called from" for place in places[1:])
    return TilestackError(f"{places[0]}: {message}{callers}" if places else message)


class _NodeImporter(ControlFlowImporter):
    """Puts the name of PyTorch's op into each location, and into each failure."""

    def _import_torch_op_overload(self, loc: Any, node: Any, *rest: Any) -> None:
        self._import_named(super()._import_torch_op_overload, loc, node, *rest)

    def _import_hop(self, loc: Any, node: Any, *rest: Any) -> None:
        self._import_named(super()._import_hop, loc, node, *rest)

    def _import_named(self, import_node: Any, loc: Any, node: Any, *rest: Any) -> None:
        loc = ir.Location.name(_get_op_name(node), loc, self._c)
        if torch.Tag.nondeterministic_seeded in getattr(node.target, "tags", ()):
            self.fx_importer.random_places.append(loc)
        try:
            import_node(loc, node, *rest)
        except Exception as error:
            raise _refuse(loc, f"{type(error).__name__}: {error}") from error


class _Importer(fx_importer.FxImporter):
    def __init__(self, context: Any, hooks: _ElideWeights) -> None:
        super().__init__(context=context, hooks=hooks, graph_node_importer_cls=_NodeImporter)
        self.random_places: list[Any] = []
        """Of the ops that may draw random numbers."""


def _explain(error: Any, module: Any) -> TilestackError:
    """If an op has no lowering, torch-mlir blames it or, just as often, a constant that it uses."""
    first = next(iter(error.error_diagnostics), None)
    if first is None:
        return _refuse(None, error.message)
    blamed: list[Any] = []

    def visit(op: Any) -> Any:
        if op.name.startswith("torch.constant.") and f"'{op.name}'" in first.message:
            blamed.extend(use.owner.operation for use in op.result.uses)
        elif f"'{op.name}'" in first.message and op.location == first.location:
            blamed.append(op)
        return ir.WalkResult.ADVANCE

    if first.message.startswith("failed to legalize"):
        module.operation.walk(visit)
    blamed = [op for op in blamed if not op.name.startswith("torch_c.")]
    if not blamed:
        return _refuse(first.location, first.message)
    op = blamed[0]
    while op.name == "torch.prim.ListConstruct" and (use := next(iter(op.result.uses), None)):
        op = use.owner.operation
    name = op.attributes["name"].value if op.name == "torch.operator" else op.name
    types = ", ".join(str(x.type).removeprefix("!torch.") for x in op.operands)
    return _refuse(op.location, f"it has nothing for {name.removeprefix('torch.')}({types})")


def _find_unsigned(nodes: Iterable[Any]) -> list[bool]:
    tensors = (x.meta.get("val") if isinstance(x, torch.fx.Node) else x for x in nodes)
    return [getattr(x, "dtype", None) in (torch.uint8, torch.uint32) for x in tensors]


def _repair(exported: ExportedProgram) -> None:
    split_assertions(exported)
    remove_empty_tensors(exported)
    widen_new_bytes(exported)
    hide_dividends(exported)
    copy_listed_weights(exported)
    # torch-mlir looks for non-persistent buffers only here.
    exported.state_dict.update(exported.constants)


class Lowering:
    """A module of functions that share the weights of one model."""

    def __init__(self, model: torch.nn.Module, programs: Mapping[str, ExportedProgram]) -> None:
        context, hooks = ir.Context(), _ElideWeights(model)
        torch_dialect.register_dialect(context)
        importer = _Importer(context, hooks)
        for exported in programs.values():
            _repair(exported)
        try:
            for name, exported in programs.items():
                importer.import_frozen_program(exported, func_name=name)
            passmanager.PassManager.parse(_TO_LINALG, context).run(importer.module_op)
        except TilestackError:
            raise
        except ir.MLIRError as error:
            raise _explain(error, importer.module) from None
        except Exception as error:
            raise _refuse(None, f"{type(error).__name__}: {error}") from error
        # torch-mlir has a generator of its own, whose seed would become state.
        if importer.random_places and "ml_program.global_store" in str(importer.module):
            raise _refuse(importer.random_places[0], "random ops are refused; pass the numbers in")
        self.module = importer.module
        self.weights = hooks.weights
        """The values of the resources that the module leaves out, by key."""
        self.functions = {name: ir.SymbolTable(importer.module_op)[name] for name in programs}
        for name, exported in programs.items():
            ends = exported.graph.find_nodes(op="placeholder"), exported.graph.output_node().args[0]
            mark_unsigned(self.functions[name], *map(_find_unsigned, ends))

    def print(self) -> bytes:
        return print_module(self.module, "tm_tensor")
