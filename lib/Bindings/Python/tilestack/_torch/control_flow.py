"""Imports torch.cond, which torch-mlir lacks, and torch.while_loop with the tensors it captures."""

from collections.abc import Sequence
from typing import Any

from torch.fx import Node
from torch_mlir import ir
from torch_mlir.extras import fx_importer

_create = ir.Operation.create


class ControlFlowImporter(fx_importer.GraphNodeImporter):
    """Each branch, condition and body has been imported as a function of its own."""

    def _import_hop_cond(self, loc: Any, node: Node, _: Any) -> None:
        condition, *branches, operands = node.args
        with loc:
            truth = self._to_truth(self._import_argument(loc, condition))
            values, types = self._import_all(loc, operands), self._get_result_types(node)
            op = _create("torch.prim.If", types, [truth], regions=2)
            for region, branch in zip(op.regions, branches, strict=True):
                with ir.InsertionPoint(region.blocks.append()):
                    _create("torch.prim.If.yield", [], self._call(branch, values))
        self._bind_results(node, op.results)

    def _import_hop_while_loop(self, loc: Any, node: Node, _: Any) -> None:
        condition, body, *operands = node.args
        with loc:
            first, captured = (self._import_all(loc, group) for group in operands)
            types, integer = self._get_result_types(node), self._cc.torch_int_type

            def goes_on(state: list[Any]) -> Any:
                return self._to_truth(*self._call(condition, state + captured))

            # This count of trips stands for no limit.
            endless = self._import_argument(loc, 2**63 - 1)
            op = _create("torch.prim.Loop", types, [endless, goes_on(first), *first], regions=1)
            block = op.regions[0].blocks.append(integer, *types)
            with ir.InsertionPoint(block):
                state = self._call(body, [*block.arguments][1:] + captured)
                _create("torch.prim.Loop.condition", [], [goes_on(state), *state])
        self._bind_results(node, op.results)

    def _import_all(self, loc: Any, arguments: Any) -> list[Any]:
        return [self._import_argument(loc, argument) for argument in arguments]

    def _get_result_types(self, node: Node) -> list[Any]:
        return [self._cc.value_info_to_type(value) for value in node.meta["val"]]

    def _to_truth(self, value: Any) -> Any:
        truth = self._cc.torch_bool_type
        if value.type == truth:
            return value
        return _create("torch.aten.Bool.Tensor", [truth], [value]).result

    def _call(self, graph: Any, operands: list[Any]) -> list[Any]:
        module = getattr(graph.graph.owning_module, graph.target)
        name = self.fx_importer._graph_module_to_func_name[id(module)]
        types = self.fx_importer.symbol_table[name].type.results
        return [
            *_create(
                "func.call", types, operands, {"callee": ir.FlatSymbolRefAttr.get(name)}
            ).results
        ]

    def _bind_results(self, node: Node, results: Sequence[Any]) -> None:
        self._multi_result_nodes.add(node)
        for position, result in enumerate(results):
            self.bind_node_value(node, result, position)
