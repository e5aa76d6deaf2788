"""What a frontend hands to the compiler."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from ._results import Unflatten
from ._signature import Signature


@dataclass
class Source:
    text: bytes
    name: str
    parameters: Sequence[int] = ()
    """The positions of the function's arguments that are parameters."""
    weights: dict[str, Any] = field(default_factory=dict)
    """Their values, by name."""
    constants: dict[str, Any] = field(default_factory=dict)
    """The values of the resources that the text leaves out, by key."""
    signature: Signature | None = None
    unflatten: Unflatten | None = None


def name_arguments(ir: Any, function: Any, names: Sequence[str]) -> None:
    """Sets `mid.name` on each argument, through a frontend's own copy of `mlir.ir`."""
    with function.context:
        function.attributes["arg_attrs"] = ir.ArrayAttr.get(
            [ir.DictAttr.get({"mid.name": ir.StringAttr.get(name)}) for name in names]
        )


def print_module(module: Any, own_dialect: str) -> bytes:
    """Prints a frontend's module with its locations.

    Ops that are left in the frontend's own dialect can be parsed, and so be reported, only in the
    generic form. The custom form is otherwise better: it changes less between versions of MLIR.
    """
    text: bytes = module.operation.get_asm(binary=True, enable_debug_info=True)
    if f" {own_dialect}.".encode() in text:
        text = module.operation.get_asm(
            binary=True, enable_debug_info=True, print_generic_op_form=True
        )
    return text
