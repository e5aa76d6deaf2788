"""Takes an exported graph to linalg, through torch-mlir."""

import itertools
import re
from collections.abc import Sequence
from typing import Any

import torch
from torch_mlir import ir, passmanager
from torch_mlir.dialects import torch as torch_dialect
from torch_mlir.extras import fx_importer

from .._library import TilestackError
from .._source import name_arguments, print_module

_TO_LINALG = (
    "builtin.module(func.func(torch-match-quantized-custom-ops),"
    "torchdynamo-export-to-torch-backend-pipeline,"
    "torch-backend-to-linalg-on-tensors-backend-pipeline)"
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
        tensor_type = fx_importer.create_mlir_tensor_type(literal)
        # Parsing a key again would declare another resource.
        if key not in self.weights:
            self.weights[key] = literal
            self.attributes[key] = ir.Attribute.parse(
                f"dense_resource<{ir.StringAttr.get(key)}> : {tensor_type}"
            )
        shape = ",".join(map(str, literal.shape))
        result = ir.Type.parse(f"!torch.vtensor<[{shape}],{tensor_type.element_type}>")
        return ir.Operation.create(
            "torch.vtensor.literal", results=[result], attributes={"value": self.attributes[key]}
        ).result


def _get_op_name(node: torch.fx.Node) -> str:
    """The op that the model called, of which `node` may be a part."""
    sources = node.meta.get("from_node")
    return str(sources[0].target if sources else node.target)


def _refuse(location: Any, reason: str) -> TilestackError:
    """Reads an op's name and the lines that led to it from a location of `_NodeImporter`."""
    text = str(location)
    name = re.search(r'"([^"]+)"\(', text)
    places = [f"{file}:{line}" for file, line in re.findall(r'"([^"]+)":(\d+)', text)]
    op = repr(name[1]) if name else "the model"
    message = f"error: torch-mlir cannot lower {op}: {reason}"
    callers = "".join(f"\n{place}: note: called from" for place in places[1:])
    return TilestackError(f"{places[0]}: {message}{callers}" if places else message)


class _NodeImporter(fx_importer.GraphNodeImporter):
    """Puts the name of PyTorch's op into each location, and into each failure."""

    def _import_torch_op_overload(self, loc: Any, node: Any, *rest: Any) -> None:
        self._import_named(super()._import_torch_op_overload, loc, node, *rest)

    def _import_hop(self, loc: Any, node: Any, *rest: Any) -> None:
        self._import_named(super()._import_hop, loc, node, *rest)

    def _import_named(self, import_node: Any, loc: Any, node: Any, *rest: Any) -> None:
        loc = ir.Location.name(_get_op_name(node), loc, self._c)
        try:
            import_node(loc, node, *rest)
        except Exception as error:
            raise _refuse(loc, f"{type(error).__name__}: {error}") from error


def lower(
    exported: torch.export.ExportedProgram, model: torch.nn.Module, names: Sequence[str]
) -> tuple[bytes, dict[str, Any]]:
    """The text of a module whose arguments have `names`, and the weights that it leaves out."""
    # torch-mlir looks for non-persistent buffers only here.
    exported.state_dict.update(exported.constants)
    context, hooks = ir.Context(), _ElideWeights(model)
    torch_dialect.register_dialect(context)
    importer = fx_importer.FxImporter(
        context=context, hooks=hooks, graph_node_importer_cls=_NodeImporter
    )
    try:
        importer.import_frozen_program(exported)
        passmanager.PassManager.parse(_TO_LINALG, context).run(importer.module_op)
    except TilestackError:
        raise
    except ir.MLIRError as error:
        first = next(iter(error.error_diagnostics), None)
        raise _refuse(first and first.location, (first or error).message) from None
    except Exception as error:
        raise _refuse(None, f"{type(error).__name__}: {error}") from error
    name_arguments(ir, ir.SymbolTable(importer.module_op)["main"], names)
    return print_module(importer.module, "tm_tensor"), hooks.weights
