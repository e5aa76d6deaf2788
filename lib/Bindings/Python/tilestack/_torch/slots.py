"""The tensors that a module holds, which a trace swaps for inputs to see what they become."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from .._library import TilestackError
from .._trees import join


@dataclass(frozen=True)
class Slot:
    name: str
    members: dict[str, Any]
    key: str
    tensor: Tensor
    """What the slot held when it was found."""

    def get(self) -> Any:
        return self.members.get(self.key)

    def has_kept_type(self) -> bool:
        old, new = self.tensor, self.get()
        return isinstance(new, Tensor) and (new.shape, new.dtype) == (old.shape, old.dtype)


def find_slots(model: torch.nn.Module) -> list[Slot]:
    """Buffers, parameters and plain attributes."""
    return [
        Slot(join(prefix, key), members, key, value)
        for prefix, module in model.named_modules()
        for members in (module._buffers, module._parameters, vars(module))
        for key, value in members.items()
        if isinstance(value, Tensor)
    ]


def get_version(tensor: Tensor) -> int:
    """Counts the changes in place."""
    return 0 if tensor.is_inference() else int(tensor._version)


def _refuse_sharing(first: str, second: str) -> TilestackError:
    return TilestackError(
        f"{first!r} and {second!r} share memory that forward changes, but each tensor that a "
        "program keeps has its own; clone one of them"
    )


def check_unshared(slots: list[Slot], name: str, tensor: Tensor) -> None:
    """One tensor may have several names, but no views."""
    for slot in slots:
        if slot.tensor is not tensor and torch._C._is_alias_of(slot.tensor, tensor):
            raise _refuse_sharing(name, slot.name)


@contextlib.contextmanager
def swap_state(model: torch.nn.Module, state: dict[str, Tensor]) -> Iterator[None]:
    """Puts copies of `state` into the model, and then replaces it by what they have become."""
    slots = find_slots(model)
    names = {id(slot.tensor): slot.name for slot in slots if slot.name in state}
    swapped = [(names[id(slot.tensor)], slot) for slot in slots if id(slot.tensor) in names]
    copies = {name: tensor.clone() for name, tensor in state.items()}
    try:
        for name, slot in swapped:
            slot.members[slot.key] = copies[name]
        yield
        state.update((name, slot.get()) for name, slot in swapped if slot.name == name)
        for name, slot in swapped:
            if not slot.has_kept_type():
                raise TilestackError(f"forward changes the shape or type of {slot.name!r}")
            if slot.get() is not state[name]:
                raise _refuse_sharing(name, slot.name)
        for name in (name for name, tensor in copies.items() if get_version(tensor)):
            for other in state.keys() - {name}:
                if torch._C._is_alias_of(state[name], state[other]):
                    raise _refuse_sharing(name, other)
    finally:
        for _, slot in swapped:
            slot.members[slot.key] = slot.tensor
