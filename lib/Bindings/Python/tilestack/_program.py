"""A compiled model on a simulated card."""

import json
import threading
import warnings
from collections.abc import Mapping
from ctypes import c_void_p
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np

from . import _library
from ._arrays import Array, flatten, get_dtype, get_element_type, to_numpy, to_tensor
from ._library import StrPath, TilestackError, api, call_for_text, to_c_string


@dataclass(frozen=True)
class TensorInfo:
    """An input or a result of a program."""

    name: str
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    """float32 stands for the types that NumPy lacks."""
    position: int | None
    """Its place among the arguments or results; None for an elided constant."""
    is_parameter: bool


def _describe(handle: c_void_p, count: Any, describe: Any) -> tuple[TensorInfo, ...]:
    infos = []
    for index in range(count(handle)):
        info = _library.TensorInfo()
        describe(handle, index, info)
        infos.append(
            TensorInfo(
                info.name.decode(errors="replace"),
                tuple(info.shape[: info.rank]),
                get_dtype(info.type),
                info.position if info.position >= 0 else None,
                info.is_parameter,
            )
        )
    return tuple(infos)


class Program:
    """What `compile` and `load` return. All cycles are simulated cycles."""

    inputs: tuple[TensorInfo, ...]
    """The arguments in order, and then the elided constants."""
    results: tuple[TensorInfo, ...]
    compile_report: dict[str, Any] | None
    """What `tile-compile --report` writes; None if the program was loaded."""

    def __init__(self, handle: c_void_p, compile_report: dict[str, Any] | None) -> None:
        self._handle = handle
        self._lock = threading.RLock()
        self._report: dict[str, Any] | None = None
        self.inputs = _describe(handle, api.tileProgramGetNumInputs, api.tileProgramDescribeInput)
        self.results = _describe(
            handle, api.tileProgramGetNumResults, api.tileProgramDescribeResult
        )
        self.compile_report = compile_report

    def __del__(self) -> None:
        api.tileProgramDestroy(self._handle)

    def __call__(self, *arguments: Any) -> Any:
        """Runs the model, and returns its result, or a tuple if it has several.

        Give all its arguments, or only those that are not parameters. Tuples, lists and
        dictionaries stand for the arrays in them.
        """
        arrays = list(flatten(arguments))
        with self._lock:
            for index, array in zip(self._choose_inputs(len(arrays)), arrays, strict=True):
                self._set_input(index, array)
            report = self._report = self._call(timing_only=False)
            results = tuple(self._get_result(index) for index in range(len(self.results)))
        for warning in report["warnings"]:
            warnings.warn(warning, RuntimeWarning, stacklevel=2)
        return results[0] if len(results) == 1 else results

    def set_weights(self, weights: Mapping[str, Any]) -> None:
        """Uploads parameters and elided constants by name. They stay for all later calls."""
        indices = {info.name: index for index, info in enumerate(self.inputs) if info.is_parameter}
        if unknown := [name for name in weights if name not in indices]:
            raise TilestackError(f"the model has no parameter {unknown[0]!r}")
        with self._lock:
            for name, value in weights.items():
                self._set_input(indices[name], value)

    @property
    def report(self) -> dict[str, Any]:
        """What `tile-run --report` writes: of the last call, or else of a timing-only one."""
        with self._lock:
            if self._report is None:
                self._report = self._call(timing_only=True)
            return self._report

    def profile(self, path: StrPath, *, compare: StrPath | None = None) -> str:
        """Writes a page (.html), samples (.capnp) or a trace (.json). It needs no inputs.

        Returns what has changed since the .capnp profile `compare`, and any other notes.
        """
        with self._lock:
            return call_for_text(
                api.tileProgramProfile, self._handle, to_c_string(path), to_c_string(compare)
            )

    def save(self, path: StrPath) -> None:
        """Writes a package for `load` and `tile-run`, with all weights but those in `inputs`."""
        api.tileProgramSave(self._handle, to_c_string(path))

    def __repr__(self) -> str:
        def show(infos: tuple[TensorInfo, ...]) -> str:
            return ", ".join(f"{i.dtype}{list(i.shape)}" for i in infos if not i.is_parameter)

        return f"<tilestack.Program ({show(self.inputs)}) -> ({show(self.results)})>"

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Program cannot be copied or pickled; use save() and load()")

    def _choose_inputs(self, count: int) -> list[int]:
        """The inputs that `count` arrays of a call are for."""
        every = [index for index, info in enumerate(self.inputs) if info.position is not None]
        varying = [index for index in every if not self.inputs[index].is_parameter]
        for choice in (every, varying):
            if len(choice) == count:
                return choice
        others = f", or {len(every)} with its parameters" if every != varying else ""
        raise TypeError(f"the model takes {len(varying)} arrays{others}, but was given {count}")

    def _set_input(self, index: int, value: Any) -> None:
        array = to_numpy(value)
        api.tileProgramSetInput(self._handle, index, to_tensor(array))

    def _call(self, timing_only: bool) -> dict[str, Any]:
        return dict(json.loads(call_for_text(api.tileProgramCall, self._handle, timing_only)))

    def _get_result(self, index: int) -> Array:
        array = np.empty(self.results[index].shape, self.results[index].dtype)
        api.tileProgramGetResult(
            self._handle, index, get_element_type(array), array.ctypes.data, array.nbytes
        )
        return array


def load(path: StrPath, weights: Mapping[str, Any] | None = None) -> Program:
    """Loads a package that `Program.save` or `tile-compile` wrote."""
    handle = c_void_p()
    api.tileProgramLoad(to_c_string(path), handle)
    program = Program(handle, None)
    program.set_weights(weights or {})
    return program
