"""Turns functions without effects into entry points that loop, and that keep state in globals."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch_mlir import ir

from .._source import name_arguments
from .._torch_mlir import get_body, get_return, update_type

_create = ir.Operation.create


@dataclass
class Entry:
    function: Any
    inputs: Sequence[str]
    """The names of its first arguments."""
    loads: Sequence[str]
    """The state that its other arguments are."""
    stores: Sequence[str]
    """The state that its last results replace."""


def _to_attribute(tensor: torch.Tensor, tensor_type: Any) -> Any:
    flat = tensor.detach().cpu().resolve_conj().contiguous().flatten()
    if flat.dtype == torch.bool:
        return ir.DenseElementsAttr.get(flat.numpy(), shape=tensor_type.shape)
    # NumPy lacks some of PyTorch's types.
    bits = flat.view(torch.uint8).numpy().view(f"V{flat.element_size()}")
    return ir.DenseElementsAttr.get(bits, type=tensor_type)


def _declare(name: str, tensor_type: Any, value: torch.Tensor) -> None:
    attributes = {
        "sym_name": ir.StringAttr.get(name),
        "sym_visibility": ir.StringAttr.get("private"),
        "type": ir.TypeAttr.get(tensor_type),
        "is_mutable": ir.UnitAttr.get(),
        "value": _to_attribute(value, tensor_type),
    }
    _create("ml_program.global", attributes=attributes)


def _use_globals(entry: Entry) -> dict[str, Any]:
    """Returns the type of each global."""
    body, types = get_body(entry.function), {}
    with ir.InsertionPoint.at_block_begin(body):
        for name, argument in zip(entry.loads, [*body.arguments][len(entry.inputs) :], strict=True):
            types[name], symbol = argument.type, {"global": ir.FlatSymbolRefAttr.get(name)}
            load = _create("ml_program.global_load", [argument.type], attributes=symbol)
            argument.replace_all_uses_with(load.result)
    for _ in entry.loads:
        body.erase_argument(len(entry.inputs))

    end = get_return(entry.function)
    results = [*end.operands]
    first = len(results) - len(entry.stores)
    with ir.InsertionPoint(end):
        for name, value in zip(entry.stores, results[first:], strict=True):
            types[name], symbol = value.type, {"global": ir.FlatSymbolRefAttr.get(name)}
            _create("ml_program.global_store", [], [value], symbol)
        _create("func.return", [], results[:first], loc=end.location)
    end.erase()
    update_type(entry.function)
    return types


def finish_entries(entries: Sequence[Entry], state: Mapping[str, torch.Tensor]) -> None:
    """Names the inputs, and declares a global for each tensor of `state`, with its first value."""
    first = entries[0].function
    types: dict[str, Any] = {}
    with first.context, ir.Location.unknown():
        for entry in entries:
            types |= _use_globals(entry)
            name_arguments(ir, entry.function, entry.inputs)
        with ir.InsertionPoint.at_block_begin(get_body(first.operation.parent)):
            for name, value in state.items():
                _declare(name, types[name], value)


def _make_zeros(tensor_type: Any) -> Any:
    zero = ir.Attribute.parse(f"dense<0> : {tensor_type}")
    return _create("arith.constant", [tensor_type], attributes={"value": zero}).result


def repeat_while(body: Any, name: str, carried: Sequence[int], zeros: Collection[int]) -> Any:
    """Adds a function that calls `body` once, and then for as long as its first result is true.

    The other results of `body` are its next arguments at the positions `carried`, and at last
    those of the new function. That takes the arguments of `body` but for those at `zeros`.
    """
    types, (truth, *results) = body.type.inputs, body.type.results
    with body.context, ir.Location.unknown(), ir.InsertionPoint(body):
        body.attributes["sym_visibility"] = ir.StringAttr.get("private")
        function = _create("func.func", attributes={"sym_name": ir.StringAttr.get(name)}, regions=1)
        block = function.regions[0].blocks.append(
            *(x for position, x in enumerate(types) if position not in zeros)
        )
        with ir.InsertionPoint(block):
            given = iter(block.arguments)
            values = [_make_zeros(x) if p in zeros else next(given) for p, x in enumerate(types)]
            bit = ir.IntegerType.get_signless(1)
            true = _create("arith.constant", [bit], attributes={"value": ir.BoolAttr.get(True)})
            starts = [true.result, *(values[position] for position in carried)]
            loop = _create("scf.while", results, starts, regions=2)
            _create("func.return", [], [*loop.results])
        with ir.InsertionPoint(condition := loop.regions[0].blocks.append(bit, *results)):
            _create("scf.condition", [], [*condition.arguments])
        with ir.InsertionPoint(trip := loop.regions[1].blocks.append(*results)):
            for position, value in zip(carried, trip.arguments, strict=True):
                values[position] = value
            callee = {"callee": ir.FlatSymbolRefAttr.get(body.name.value)}
            goes_on, *rest = _create("func.call", [truth, *results], values, callee).results
            _create("scf.yield", [], [_create("tensor.extract", [bit], [goes_on]).result, *rest])
        update_type(function)
    return function
