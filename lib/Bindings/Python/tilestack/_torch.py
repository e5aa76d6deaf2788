"""Takes a torch.nn.Module to linalg, through torch.export and torch-mlir."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import torch

from ._library import TilestackError
from ._source import Source, name_arguments, print_module

try:
    from torch_mlir import fx, ir
    from torch_mlir.compiler_utils import TorchMlirCompilerError
    from torch_mlir.extras import fx_importer
    from torch_mlir.extras.fx_decomp_util import get_decomposition_table
except ImportError as error:
    raise ImportError(
        "PyTorch models need torch-mlir: install Tilestack's extra 'torch'"
    ) from error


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


def _to_torch(tree: Any) -> Any:
    """Makes tensors of the leaves, in the order in which a call will give them."""
    if isinstance(tree, Mapping):
        return {key: _to_torch(tree[key]) for key in sorted(tree)}
    if isinstance(tree, tuple | list):
        return tuple(map(_to_torch, tree))
    if tree is None:
        raise TypeError("torch-mlir takes no None; wrap the model in a module that supplies it")
    return tree if isinstance(tree, torch.Tensor) else torch.tensor(tree)


def _trace(model: torch.nn.Module, examples: Sequence[Any]) -> Any:
    """Exports the model for inference, and leaves it as it was."""
    modes = {module: module.training for module in model.modules()}
    try:
        exported = torch.export.export(model.eval(), _to_torch(examples), strict=False)
    finally:
        for module, training in modes.items():
            module.training = training
    exported = exported.run_decompositions(get_decomposition_table())
    # torch-mlir looks for non-persistent buffers only here.
    exported.state_dict.update(exported.constants)
    return exported


def export(model: torch.nn.Module, examples: Sequence[Any]) -> Source:
    exported = _trace(model, examples)
    names = exported.graph_signature.user_inputs
    hooks = _ElideWeights(model)
    try:
        module = fx.export_and_import(
            exported, output_type="linalg-on-tensors", hooks=hooks, decomposition_table={}
        )
    except TorchMlirCompilerError as error:
        raise TilestackError(str(error)) from None
    name_arguments(ir, ir.SymbolTable(module.operation)["main"], names)
    text = print_module(module, "tm_tensor")
    return Source(text, type(model).__name__, constants=hooks.weights)
