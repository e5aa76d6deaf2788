"""A compiled model on a simulated card."""

import json
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from ctypes import c_void_p
from dataclasses import dataclass, replace
from typing import Any, NoReturn

import numpy as np

from . import _library
from ._arrays import Array, get_dtype, get_element_type, to_numpy, to_tensor
from ._library import StrPath, TilestackError, api, call_for_text, to_c_string
from ._results import Unflatten, wrap_results
from ._signature import Signature
from ._state import State


@dataclass(frozen=True)
class TensorInfo:
    """An input, a result or state of a program."""

    name: str
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    """float32 stands for the types that NumPy lacks."""
    position: int | None
    """Its place among the arguments or results; None for an elided constant, and for state."""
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


class _Card:
    """Owns a loaded package, for a program and all its entry points."""

    def __init__(self, handle: c_void_p) -> None:
        self.handle = handle
        self.lock = _library.create_lock()
        self.revision = 0
        """Counts the attempts to change the weights or the state."""

    def __del__(self) -> None:
        api.tileProgramDestroy(self.handle)


class Program:
    """What `compile` and `load` return. All cycles are simulated cycles."""

    inputs: tuple[TensorInfo, ...]
    """The arguments in order, and then the elided constants. With `entries`, just parameters."""
    results: tuple[TensorInfo, ...]
    compile_report: dict[str, Any] | None
    """What `tile-compile --report` writes; None if the program was loaded."""
    entries: Mapping[str, "Program"]
    """By name, if the model has several entry points. They share weights and state."""

    def __init__(
        self,
        handle: c_void_p | _Card,
        compile_report: dict[str, Any] | None = None,
        signature: Signature | None = None,
        unflatten: Unflatten | None = None,
        entry: bytes | None = None,
    ) -> None:
        self._card = handle if isinstance(handle, _Card) else _Card(handle)
        self._handle = handle = self._card.handle
        self._lock = self._card.lock
        self._entry = entry
        self._report: dict[str, Any] | None = None
        self.entries = {}
        with self._select():
            self.inputs = _describe(
                handle, api.tileProgramGetNumInputs, api.tileProgramDescribeInput
            )
            self.results = _describe(
                handle, api.tileProgramGetNumResults, api.tileProgramDescribeResult
            )
        self._states = _describe(handle, api.tileProgramGetNumStates, api.tileProgramDescribeState)
        self.compile_report = compile_report
        arguments = [info for info in self.inputs if info.position is not None]
        self._signature = signature or Signature(
            [info.name for info in arguments], {i.name for i in arguments if i.is_parameter}
        )
        self._unflatten = unflatten
        if entry is None and (count := api.tileProgramGetNumEntries(handle)):
            names = [api.tileProgramGetEntryName(handle, index) for index in range(count)]
            self.entries = {
                name.decode(errors="replace"): Program(self._card, compile_report, entry=name)
                for name in names
            }
            shared = {i.name: i for e in self.entries.values() for i in e.inputs if i.is_parameter}
            self.inputs = tuple(replace(info, position=None) for info in shared.values())
            self.results = ()

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        """Runs the model, on all its arguments or on those that are not parameters.

        Returns its array, or a tuple of its arrays. If the model returns containers, their keys
        and attributes work too, and `tree` is the containers themselves.
        """
        with self._select():
            arrays = self._signature.bind(arguments, keywords)
            self._set_inputs(arrays)
            report = self._report = self._call(timing_only=False)
            results = [self._get_result(index) for index in range(len(self.results))]
        for warning in report["warnings"]:
            warnings.warn(warning, RuntimeWarning, stacklevel=2)
        return wrap_results(results, self._unflatten)

    def set_weights(self, weights: Mapping[str, Any]) -> None:
        """Uploads parameters and elided constants by name. They stay for all later calls."""
        parameters = {info.name for info in self.inputs if info.is_parameter}
        if unknown := [name for name in weights if name not in parameters]:
            raise TilestackError(f"the model has no parameter {unknown[0]!r}")
        left = dict(weights)
        with self._lock:
            for program in self.entries.values() or [self]:
                names = [info.name for info in program.inputs if info.is_parameter]
                with program._select():
                    program._set_inputs({name: left.pop(name) for name in names if name in left})

    @property
    def state(self) -> State:
        """What the model keeps on the card between calls, to read or assign by name."""
        return State(self, self._states)

    def reset_state(self) -> None:
        """Gives all state its initial values again."""
        with self._lock:
            self._card.revision += 1
            api.tileProgramResetState(self._handle)

    @property
    def report(self) -> dict[str, Any]:
        """What `tile-run --report` writes: of the last call, or else of a timing-only one."""
        with self._select():
            if self._report is None:
                self._report = self._time()
            return self._report

    def profile(self, path: StrPath, *, compare: StrPath | None = None) -> str:
        """Writes a page (.html), samples (.capnp) or a trace (.json). It needs no inputs.

        Returns what has changed since the .capnp profile `compare`, and any other notes.
        """
        with self._select():
            return call_for_text(
                api.tileProgramProfile, self._handle, to_c_string(path), to_c_string(compare)
            )

    def save(self, path: StrPath) -> None:
        """Writes a package for `load` and `tile-run`, with all weights but those in `inputs`."""
        with self._lock:
            api.tileProgramSave(self._handle, to_c_string(path))

    def __repr__(self) -> str:
        def show(infos: tuple[TensorInfo, ...]) -> str:
            return ", ".join(f"{i.dtype}{list(i.shape)}" for i in infos if not i.is_parameter)

        if self.entries:
            return f"<tilestack.Program with entries {', '.join(self.entries)}>"
        return f"<tilestack.Program ({show(self.inputs)}) -> ({show(self.results)})>"

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Program cannot be copied or pickled; use save() and load()")

    @contextmanager
    def _select(self) -> Iterator[None]:
        """Holds the card, with this entry point selected."""
        if self.entries:
            raise TilestackError(
                f"the model has several entry points; use one of entries: {list(self.entries)}"
            )
        with self._lock:
            if self._entry is not None:
                api.tileProgramSelectEntry(self._handle, self._entry)
            yield

    def _set_inputs(self, values: Mapping[str, Any]) -> None:
        self._card.revision += 1
        # Parameters go last, so that a call with a bad input leaves them as they were.
        for index, info in sorted(enumerate(self.inputs), key=lambda pair: pair[1].is_parameter):
            if info.name in values:
                array = to_numpy(values[info.name])
                api.tileProgramSetInput(self._handle, index, to_tensor(array))

    def _time(self) -> dict[str, Any]:
        """The report of a call without data, in which a loop makes one trip."""
        with self._select():
            return self._call(timing_only=True)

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
    program = Program(handle)
    program.set_weights(weights or {})
    return program
