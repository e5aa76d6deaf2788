"""What a program keeps on the card between calls."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from ._arrays import Array, get_element_type, to_numpy, to_tensor
from ._library import api

if TYPE_CHECKING:
    from ._program import Program, TensorInfo


class State(Mapping[str, Array]):
    """A program's state by name. Reading gives a copy, and assigning writes to the card."""

    def __init__(self, program: "Program", tensors: tuple["TensorInfo", ...]) -> None:
        self._program = program
        self.tensors = tensors
        """The names, shapes and types, which cost no transfer."""
        self._numbers = {info.name: number for number, info in enumerate(tensors)}

    def __getitem__(self, name: str) -> Array:
        number = self._numbers[name]
        array = np.empty(self.tensors[number].shape, self.tensors[number].dtype)
        with self._program._lock:
            api.tileProgramGetState(
                self._program._handle,
                number,
                get_element_type(array),
                array.ctypes.data,
                array.nbytes,
            )
        # A write into the copy would seem to change the state.
        array.flags.writeable = False
        return array

    def __setitem__(self, name: str, value: Any) -> None:
        number = self._numbers[name]
        array = to_numpy(value)
        with self._program._lock:
            self._program._card.revision += 1
            api.tileProgramSetState(self._program._handle, number, to_tensor(array))

    def update(self, values: Mapping[str, Any]) -> None:
        """Assigns several tensors, such as those that `dict(state)` gave earlier."""
        if unknown := [name for name in values if name not in self]:
            raise KeyError(unknown[0])
        with self._program._lock:
            for name, value in values.items():
                self[name] = value

    def __contains__(self, name: object) -> bool:
        return name in self._numbers

    def __iter__(self) -> Iterator[str]:
        return iter(self._numbers)

    def __len__(self) -> int:
        return len(self._numbers)

    def __repr__(self) -> str:
        shown = (f"{info.name}: {info.dtype}{list(info.shape)}" for info in self.tensors)
        return f"<tilestack.State {', '.join(shown)}>"
