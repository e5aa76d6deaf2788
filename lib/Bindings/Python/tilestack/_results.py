"""Results that are flat to an index, and the model's own containers to a name."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from ._arrays import Array

Unflatten = Callable[[Sequence[Array]], Any]
"""Puts a program's arrays into the containers that the model returns."""


class _Named:
    """Passes on to `tree` the keys and attributes that the flat value lacks."""

    _build: Callable[[], Any] | None = None

    @cached_property
    def tree(self) -> Any:
        """What the model returns, with NumPy arrays for its own."""
        if self._build is None:
            raise AttributeError("tree")
        return self._build()

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or self._build is None:
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        return getattr(self._build() if name == "tree" else self.tree, name)

    def __getitem__(self, key: Any) -> Any:
        return self.tree[key] if isinstance(key, str) else self._flat()[key]

    def __contains__(self, key: Any) -> bool:
        return key in (self.tree if isinstance(key, str) else self._flat())

    def __repr__(self) -> str:
        return repr(self._flat())

    def _flat(self) -> Any:
        raise NotImplementedError


class Results(_Named, tuple[Array, ...]):
    """A tuple of the arrays in the containers that a model returns."""

    def _flat(self) -> tuple[Array, ...]:
        return tuple(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return tuple, (self._flat(),)


class Result(_Named, np.ndarray[Any, Any]):
    """The only array in the containers that a model returns."""

    def _flat(self) -> Array:
        return self.view(np.ndarray)

    def __array_wrap__(self, array: Array, context: Any = None, is_scalar: bool = False) -> Any:
        """What is computed from a result is a plain array."""
        plain = array.view(np.ndarray)
        return plain if plain.ndim else plain[()]

    def __reduce__(self) -> Any:
        return self._flat().__reduce__()


def wrap_results(arrays: Sequence[Array], unflatten: Unflatten | None) -> Any:
    """One array or a tuple of several. Without `unflatten`, that is all the model returns."""
    if unflatten is None:
        return arrays[0] if len(arrays) == 1 else tuple(arrays)
    wrapped = arrays[0].view(Result) if len(arrays) == 1 else Results(arrays)
    # A user's class may refuse NumPy arrays, so it is built only on demand.
    wrapped._build = lambda: unflatten(arrays)
    return wrapped
