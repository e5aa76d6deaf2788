"""The C API of include/tile-c, declared for ctypes."""

import ctypes
import functools
import os
import threading
import weakref
from collections.abc import Generator
from ctypes import POINTER, c_bool, c_char_p, c_double, c_int, c_int64, c_size_t, c_uint, c_void_p
from pathlib import Path
from typing import Any

StrPath = str | os.PathLike[str]


class TilestackError(Exception):
    """A model, a file or a value that Tilestack refuses."""


class OutOfMemoryError(TilestackError, MemoryError):
    """The host had too little memory. Programs can be used as before."""


class Tensor(ctypes.Structure):
    _fields_ = (
        ("type", c_int),
        ("rank", c_size_t),
        ("shape", POINTER(c_int64)),
        ("data", c_void_p),
    )


class TensorInfo(ctypes.Structure):
    _fields_ = (
        ("name", c_char_p),
        ("position", c_int64),
        ("is_parameter", c_bool),
        ("type", c_int),
        ("rank", c_size_t),
        ("shape", POINTER(c_int64)),
    )


class Constant(ctypes.Structure):
    _fields_ = (("key", c_char_p), ("value", Tensor))


class CompileOptions(ctypes.Structure):
    _fields_ = (
        ("source_name", c_char_p),
        ("entry", c_char_p),
        ("parameters", c_char_p),
        ("constants", POINTER(Constant)),
        ("num_constants", c_size_t),
        ("precision", c_int),
        ("fp8_scale", c_int),
        ("samples", POINTER(c_char_p)),
        ("num_samples", c_size_t),
        ("sample_weights", c_char_p),
        ("fp8_tolerance", c_double),
        ("tiles", c_int),
        ("max_trips", c_int),
        ("grids", POINTER(c_char_p)),
        ("num_grids", c_size_t),
        ("host_replicates_inputs", c_bool),
        ("autotune_seconds", c_double),
        ("plan", c_char_p),
        ("save_plan", c_char_p),
        ("amp_flags", c_char_p),
        ("cards", c_int),
    )


class UniverseRequest(ctypes.Structure):
    _fields_ = (
        ("options", c_char_p),
        ("out", c_char_p),
        ("resume", c_char_p),
        ("law", c_char_p),
        ("stop", c_void_p),
    )


def _open() -> ctypes.CDLL:
    # The file's name ends in the version of its interface.
    path = next(Path(__file__).parent.glob("libtilestack.so.*"), None)
    if path is None:
        raise ImportError("tilestack is not built; install it with pip")
    try:
        return ctypes.CDLL(str(path))
    except OSError as error:
        raise ImportError(
            f"{error}. On Debian 12, Tilestack needs: "
            "apt-get install libmlir-22 libcapnp-0.9.2 libisal2 libopenmpi3 libssl3 libzip4"
        ) from error


api = _open()


_InterruptCheck = ctypes.CFUNCTYPE(c_bool, c_void_p)
_NO_CHECK = _InterruptCheck()
_OUT_OF_MEMORY = 1
# The calls that the main thread is in, with their checks. A signal handler may add to them.
_watched: list[tuple[Any, Any]] = []


def _watch_signals(raised: list[BaseException]) -> Generator[bool, Any, None]:
    """Lets signal handlers run each time it is resumed, and keeps what they raise.

    A function would not do: a handler runs as it starts, before any `try`, and ctypes drops that.
    """
    try:
        while True:
            yield False
    except GeneratorExit:
        raise
    except BaseException as error:
        raised.append(error)
    while True:
        yield True


def _call_interruptibly(function: Any, arguments: tuple[Any, ...], raised: list[Any]) -> Any:
    if any(arguments[0] is subject for subject, _ in _watched):
        raise RuntimeError("a signal handler cannot use the program whose call it interrupts")
    watcher = _watch_signals(raised)
    next(watcher)
    depth = len(_watched)
    try:
        _watched.append((arguments[0], _InterruptCheck(watcher.send)))
        api.tileSetInterruptCheck(_watched[-1][1], None)
        return function(*arguments)
    finally:
        api.tileSetInterruptCheck(_watched[depth - 1][1] if depth else _NO_CHECK, None)
        del _watched[depth:]


def _call(function: Any, *arguments: Any) -> None:
    raised: list[BaseException] = []
    if threading.current_thread() is threading.main_thread():
        error = _call_interruptibly(function, arguments, raised)
    else:
        error = function(*arguments)
    try:
        if raised:
            raise raised.pop()
        if error:
            is_memory = api.tileErrorGetKind(error) == _OUT_OF_MEMORY
            message = api.tileErrorGetMessage(error).decode(errors="replace")
            raise OutOfMemoryError(message) if is_memory else TilestackError(message)
    finally:
        api.tileErrorDestroy(error)


def _declare(name: str, result: Any, *arguments: Any) -> None:
    """Declares a function. A `result` of TilestackError is raised, not returned."""
    function = getattr(api, name)
    function.argtypes = arguments
    function.restype = c_void_p if result is TilestackError else result
    if result is TilestackError:
        setattr(api, name, functools.partial(_call, function))


_Error, _Handle, _NewHandle, _NewText = (
    TilestackError,
    c_void_p,
    POINTER(c_void_p),
    POINTER(c_char_p),
)
_declare("tileGetVersion", c_char_p)
_declare("tileSetThreads", None, c_uint)
_declare("tileSetInterruptCheck", None, _InterruptCheck, c_void_p)
_declare("tileErrorGetKind", c_int, _Handle)
_declare("tileErrorGetMessage", c_char_p, _Handle)
_declare("tileErrorDestroy", None, _Handle)
_declare("tileStringDestroy", None, c_char_p)
_declare("tileGetDefaultCompileOptions", CompileOptions)
_declare("tileCompile", _Error, c_char_p, c_size_t, POINTER(CompileOptions), _NewHandle, _NewText)
_declare("tileProgramLoad", _Error, c_char_p, _NewHandle)
_declare("tileCheckOutputPath", _Error, c_char_p)
_declare("tileProgramSave", _Error, _Handle, c_char_p)
_declare("tileProgramDestroy", None, _Handle)
_declare("tileProgramGetNumEntries", c_size_t, _Handle)
_declare("tileProgramGetEntryName", c_char_p, _Handle, c_size_t)
_declare("tileProgramSelectEntry", _Error, _Handle, c_char_p)
_declare("tileProgramGetNumInputs", c_size_t, _Handle)
_declare("tileProgramGetNumResults", c_size_t, _Handle)
_declare("tileProgramDescribeInput", _Error, _Handle, c_size_t, POINTER(TensorInfo))
_declare("tileProgramDescribeResult", _Error, _Handle, c_size_t, POINTER(TensorInfo))
_declare("tileProgramSetInput", _Error, _Handle, c_size_t, POINTER(Tensor))
_declare("tileProgramCall", _Error, _Handle, c_bool, _NewText)
_declare("tileProgramGetResult", _Error, _Handle, c_size_t, c_int, c_void_p, c_size_t)
_declare("tileProgramGetNumStates", c_size_t, _Handle)
_declare("tileProgramDescribeState", _Error, _Handle, c_size_t, POINTER(TensorInfo))
_declare("tileProgramGetState", _Error, _Handle, c_size_t, c_int, c_void_p, c_size_t)
_declare("tileProgramSetState", _Error, _Handle, c_size_t, POINTER(Tensor))
_declare("tileProgramResetState", None, _Handle)
_declare("tileProgramProfile", _Error, _Handle, c_char_p, c_char_p, _NewText)
_declare("tileStopCreate", _Handle)
_declare("tileStopRequest", None, _Handle)
_declare("tileStopDestroy", None, _Handle)
_declare("tileUniverseRun", _Error, POINTER(UniverseRequest), _NewText)
_declare("tileUniverseRunDipoles", _Error, POINTER(UniverseRequest), _NewText)
_declare("tileUniverseRunEnsemble", _Error, POINTER(UniverseRequest), _NewText)
_declare("tileUniverseVerify", _Error, c_char_p)
_declare("tileUniverseReplay", _Error, c_char_p, c_int64, c_int64, c_char_p)
_declare("tileUniverseView", _Error, c_char_p, c_char_p)


def call_for_text(function: Any, *arguments: Any) -> str:
    """Calls a function whose last argument receives a string."""
    text = c_char_p()
    function(*arguments, ctypes.byref(text))
    try:
        return (text.value or b"").decode(errors="replace")
    finally:
        api.tileStringDestroy(text)


def to_c_string(text: StrPath | None) -> bytes | None:
    if text is None:
        return None
    encoded = os.fsencode(text)
    if b"\0" in encoded:
        raise ValueError(f"{text!r} holds a null character")
    return encoded


def to_c_int(name: str, value: int) -> int:
    """Refuses what ctypes would wrap around."""
    if c_int(value).value != value:
        raise ValueError(f"{name} is out of range: {value}")
    return value


def get_version() -> str:
    return str(api.tileGetVersion().decode())


def set_threads(count: int) -> None:
    """Limits the threads, which are one per core by default. Call it before anything else."""
    if not 1 <= count <= 256:
        raise ValueError(f"the number of threads must be from 1 to 256, not {count}")
    api.tileSetThreads(count)


_locks: "weakref.WeakSet[Any]" = weakref.WeakSet()


def create_lock() -> Any:
    """An RLock that is free in the child of a fork, where its owner would be gone."""
    lock = threading.RLock()
    _locks.add(lock)
    return lock


def _free_locks() -> None:
    for lock in _locks:
        # As the standard library's logging does with its own.
        lock._at_fork_reinit()


os.register_at_fork(after_in_child=_free_locks)
