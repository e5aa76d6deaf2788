"""What the frontends for PyTorch and ONNX share of torch-mlir. It needs no PyTorch."""

from collections.abc import Sequence
from typing import Any

from torch_mlir import ir

TO_LINALG = "torch-backend-to-linalg-on-tensors-backend-pipeline"


def get_body(operation: Any) -> Any:
    return operation.regions[0].blocks[0]


def get_return(function: Any) -> Any:
    operations = get_body(function).operations
    return operations[len(operations) - 1]


def update_type(function: Any) -> None:
    """Gives a function the type of its block's arguments and of what it returns."""
    values = get_body(function).arguments, get_return(function).operands
    signature = ir.FunctionType.get(*([value.type for value in group] for group in values))
    function.attributes["function_type"] = ir.TypeAttr.get(signature)


def mark_unsigned(function: Any, arguments: Sequence[bool], results: Sequence[bool]) -> None:
    """Makes these unsigned in the function's type, where torch-mlir has left signless integers."""

    def get_unsigned(value: Any) -> Any:
        element = ir.IntegerType.get_unsigned(value.type.element_type.width)
        return ir.RankedTensorType.get(value.type.shape, element)

    def cast(value: Any, to: Any) -> Any:
        return ir.Operation.create("builtin.unrealized_conversion_cast", [to], [value])

    block, end = get_body(function), get_return(function)
    with function.context, function.location:
        for argument, is_unsigned in zip(block.arguments, arguments, strict=True):
            if is_unsigned:
                with ir.InsertionPoint.at_block_begin(block):
                    bits = cast(argument, argument.type)
                argument.replace_all_uses_except(bits.result, bits)
                argument.set_type(get_unsigned(argument))
        for position, (result, is_unsigned) in enumerate(zip(end.operands, results, strict=True)):
            if is_unsigned:
                with ir.InsertionPoint(end):
                    end.operands[position] = cast(result, get_unsigned(result)).result
        update_type(function)


def elide(key: str, tensor_type: Any) -> Any:
    """A constant whose bytes are given apart. Doing this twice for a key declares another."""
    return ir.Attribute.parse(f"dense_resource<{ir.StringAttr.get(key)}> : {tensor_type}")


def create_literal(value: Any) -> Any:
    shape = ",".join(map(str, value.type.shape))
    result = ir.Type.parse(f"!torch.vtensor<[{shape}],{value.type.element_type}>")
    return ir.Operation.create(
        "torch.vtensor.literal", [result], attributes={"value": value}
    ).result
