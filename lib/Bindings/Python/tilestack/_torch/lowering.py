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
from .control_flow import ControlFlowImporter
from .repairs import copy_listed_weights, hide_dividends, remove_empty_tensors, widen_new_bytes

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


class _NodeImporter(ControlFlowImporter):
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


def _mark_unsigned(main: Any, graph: torch.fx.Graph) -> None:
    """Gives uint8 back to the function's type, where torch-mlir has left signless integers."""

    def get_unsigned(value: Any, node: Any) -> Any:
        tensor = node.meta.get("val") if isinstance(node, torch.fx.Node) else node
        if getattr(tensor, "dtype", None) not in (torch.uint8, torch.uint32):
            return None
        element = ir.IntegerType.get_unsigned(8 * tensor.element_size())
        return ir.RankedTensorType.get(value.type.shape, element)

    def cast(value: Any, to: Any) -> Any:
        return ir.Operation.create("builtin.unrealized_conversion_cast", [to], [value])

    block = main.regions[0].blocks[0]
    end = block.operations[len(block.operations) - 1]
    with main.context, main.location:
        for argument, node in zip(block.arguments, graph.find_nodes(op="placeholder"), strict=True):
            if unsigned := get_unsigned(argument, node):
                with ir.InsertionPoint.at_block_begin(block):
                    bits = cast(argument, argument.type)
                argument.replace_all_uses_except(bits.result, bits)
                argument.set_type(unsigned)
        for position, node in enumerate(graph.output_node().args[0]):
            if unsigned := get_unsigned(end.operands[position], node):
                with ir.InsertionPoint(end):
                    end.operands[position] = cast(end.operands[position], unsigned).result
        types = [x.type for x in block.arguments], [x.type for x in end.operands]
        main.attributes["function_type"] = ir.TypeAttr.get(ir.FunctionType.get(*types))


def lower(
    exported: torch.export.ExportedProgram, model: torch.nn.Module, names: Sequence[str]
) -> tuple[bytes, dict[str, Any]]:
    """The text of a module whose arguments have `names`, and the weights that it leaves out."""
    remove_empty_tensors(exported)
    widen_new_bytes(exported)
    hide_dividends(exported)
    copy_listed_weights(exported)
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
        raise _explain(error, importer.module) from None
    except Exception as error:
        raise _refuse(None, f"{type(error).__name__}: {error}") from error
    main = ir.SymbolTable(importer.module_op)["main"]
    name_arguments(ir, main, names)
    _mark_unsigned(main, exported.graph)
    return print_module(importer.module, "tm_tensor"), hooks.weights
