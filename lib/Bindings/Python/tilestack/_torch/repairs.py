"""Rewrites what decompositions cannot reach in an exported graph."""

import operator
from typing import Any

import torch
from torch.export import ExportedProgram
from torch.export.graph_signature import InputKind
from torch.fx import GraphModule, Node

from .rules import aten

# Each returns its first operand if it has nothing to write into it.
_UPDATES = (
    *(aten.index_put, aten.slice_scatter, aten.masked_scatter),
    *(aten.scatter, aten.scatter_add, aten.scatter_reduce),
)
_DIVISIONS = (
    *(aten.div.Tensor_mode, aten.div.Scalar_mode, aten.floor_divide.default),
    *(aten.remainder.Tensor, aten.remainder.Scalar),
)
_FACTORIES = (aten.full, aten.full_like, aten.scalar_tensor, aten.arange, aten.eye)


def _get_graphs(exported: ExportedProgram) -> list[Any]:
    return [m.graph for m in exported.graph_module.modules() if isinstance(m, GraphModule)]


def _get_nodes(exported: ExportedProgram) -> list[Node]:
    return [node for graph in _get_graphs(exported) for node in graph.nodes]


def loosen_views(exported: ExportedProgram) -> None:
    """A decomposition may give other strides than its op, with which a view may be impossible."""
    for graph in _get_graphs(exported):
        for node in graph.find_nodes(op="call_function", target=aten.view.default):
            node.target = aten.reshape.default
        graph.owning_module.recompile()


def _insert_like(model: Node, user: Node, op: Any, *args: Any, **kwargs: Any) -> Node:
    """Calls `op` before `user` and at its line, for a value of the same type as `model`."""
    with user.graph.inserting_before(user):
        node = user.graph.call_function(op, args, kwargs)
    node.meta = {**user.meta, "val": model.meta.get("val"), "tensor_meta": None}
    return node


def _is_static(node: Node) -> bool:
    value = node.meta.get("val")
    return isinstance(value, torch.Tensor) and all(type(size) is int for size in value.shape)


def _is_empty(node: Node) -> bool:
    return _is_static(node) and node.meta["val"].numel() == 0


def _fill(node: Node, number: Any) -> Node:
    value = node.meta["val"]
    return _insert_like(node, node, aten.full.default, [*value.shape], number, dtype=value.dtype)


def _avoid_empty_operands(node: Node) -> Node:
    operands = node.all_input_nodes
    if all(map(_is_empty, operands)):
        args, kwargs = torch.fx.map_arg(
            (node.args, node.kwargs),
            lambda x: torch.empty(x.meta["val"].shape, dtype=x.meta["val"].dtype),
        )
        first, *rest = node.target(*args, **kwargs).flatten()[:2].tolist()
        return _fill(node, first) if repr(rest) in ("[]", repr([first])) else node
    if node.target is aten.cat.default:
        node.update_arg(0, [part for part in node.args[0] if not _is_empty(part)])
    return node.args[0] if node.target.overloadpacket in _UPDATES else node


def remove_empty_tensors(exported: ExportedProgram) -> None:
    """torch-mlir divides by their sizes, and so kills the process."""
    for node in _get_nodes(exported):
        if node.op != "call_function" or not _is_static(node):
            continue
        if _is_empty(node):
            node.replace_all_uses_with(_fill(node, 0))
        elif hasattr(node.target, "overloadpacket") and any(map(_is_empty, node.all_input_nodes)):
            node.replace_all_uses_with(_avoid_empty_operands(node))
    for graph in _get_graphs(exported):
        graph.eliminate_dead_code(lambda node: node.is_impure(impure_random=False))
    # The token that orders effects, such as a check of a factorisation, is an empty input too.
    for node in exported.graph.find_nodes(op="placeholder"):
        if node.name in exported.graph_signature.input_tokens and not node.users:
            exported.graph.erase_node(node)


def _widen_numbers(node: Node) -> Node:
    """The values of a new uint8 tensor in int32, and in a form that torch-mlir does not fold."""
    value = node.meta["val"].to(torch.int32)
    if node.target.overloadpacket in (aten.arange, aten.eye):
        wide = _insert_like(node, node, node.target, *node.args, dtype=torch.int32)
    else:
        number = int(node.args[-1])
        one = _insert_like(node, node, aten.arange.start, number, number + 1, dtype=torch.int32)
        one.meta["val"] = value.new_empty(1)
        op = aten.expand.default if value.ndim else aten.view.default
        wide = _insert_like(node, node, op, one, [*value.shape])
    wide.meta["val"] = value
    return wide


def widen_new_bytes(exported: ExportedProgram) -> None:
    """torch-mlir cannot make a uint8 tensor of numbers, but it can cast to one."""
    for node in _get_nodes(exported):
        is_new = getattr(node.target, "overloadpacket", None) in _FACTORIES
        if is_new and node.meta["val"].dtype == torch.uint8:
            node.args, node.kwargs = (_widen_numbers(node),), {"dtype": torch.uint8}
            node.target = aten._to_copy.default


def hide_dividends(exported: ExportedProgram) -> None:
    """torch-mlir folds divisions of negative constants wrongly, but it sees through no flip."""
    for node in _get_nodes(exported):
        if node.target in _DIVISIONS and isinstance(x := node.args[0], Node) and _is_static(x):
            row = _insert_like(x, node, aten.unsqueeze.default, x, 0)
            row.meta["val"] = x.meta["val"].unsqueeze(0)
            flipped = _insert_like(row, node, aten.flip.default, row, [0])
            node.update_arg(0, _insert_like(x, node, aten.squeeze.dim, flipped, 0))


def copy_listed_weights(exported: ExportedProgram) -> None:
    """torch-mlir takes no weight in a list, as in `cat([self.token, x])` or `x[self.order]`."""
    specs = exported.graph_signature.input_specs
    weights = {spec.arg.name for spec in specs if spec.kind != InputKind.USER_INPUT}
    for node in exported.graph.nodes:
        for position, members in enumerate(node.args):
            if isinstance(members, list):
                copies = [
                    _insert_like(x, node, aten.clone.default, x)
                    if isinstance(x, Node) and x.name in weights
                    else x
                    for x in members
                ]
                node.update_arg(position, copies)


def split_assertions(exported: ExportedProgram) -> None:
    """torch-mlir has no `and` of two truths, such as the bounds of an index that is a tensor."""
    pending = [node for node in _get_nodes(exported) if node.target is aten._assert_scalar.default]
    while pending:
        node = pending.pop()
        both, message = node.args
        if getattr(both, "target", None) is operator.and_:
            pending += [_insert_like(node, node, node.target, x, message) for x in both.args]
            node.graph.erase_node(node)
