"""Between the arrays of NumPy, PyTorch and JAX and the tensors of the C API."""

import sys
from ctypes import c_int64
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _library

Array = NDArray[Any]

# NumPy's name for each value of TileElementType. It lacks those that are None.
_DTYPES = (
    *("bool", "int8", "int16", "int32", "int64"),
    *(None, "float16", None, "float32", "float64"),
    *("uint8", "uint16", "uint32", "uint64"),
    *(None, None, None, None),
    *("complex64", "complex128"),
)


def get_dtype(element_type: int) -> np.dtype[Any]:
    """The dtype that can hold the values of a TileElementType."""
    return np.dtype(_DTYPES[element_type] or "float32")


def get_element_type(array: Array) -> int:
    return _DTYPES.index(array.dtype.name)


def to_numpy(value: Any) -> Array:
    """A row-major array of a type that the C API takes, without a copy if possible."""
    if str(getattr(value, "dtype", "")).startswith("key<"):
        value = sys.modules["jax"].random.key_data(value)
    if hasattr(value, "detach"):
        value = value.detach().cpu().resolve_conj().resolve_neg()
        if value.is_floating_point() and str(value.dtype).removeprefix("torch.") not in _DTYPES:
            value = value.float()
    array = np.asarray(value)
    if array.dtype.name in _DTYPES:
        return np.asarray(array, array.dtype.newbyteorder("="), order="C")
    if array.dtype.name.startswith(("bfloat16", "float8")):
        return np.asarray(array, np.float32, order="C")
    raise TypeError(f"expected an array of numbers, not of {array.dtype}")


def to_tensor(array: Array) -> _library.Tensor:
    """A view of a result of `to_numpy`, which the caller keeps alive."""
    shape = (c_int64 * array.ndim)(*array.shape)
    return _library.Tensor(get_element_type(array), array.ndim, shape, array.ctypes.data)
