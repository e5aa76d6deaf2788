"""Hands a request to the C API, and lets Ctrl-C stop it."""

import json
import os
import tempfile
import weakref
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any

import numpy as np

from .._library import StrPath, UniverseRequest, api, call_for_text, to_c_string


def _to_builtin(value: object) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, range):
        return list(value)
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    raise TypeError(f"an option cannot be {value!r}")


def _save_starting_arrays(options: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """The options, with a file in the place of each array of loads or offsets."""
    saved = dict(options)
    for key in ("prep", "offsets"):
        if not isinstance(options.get(key), str | os.PathLike | None):
            saved[key] = folder / f"{key}.npy"
            np.save(saved[key], options[key], allow_pickle=False)
    return saved


def execute(
    function: Any,
    options: Mapping[str, Any],
    out: StrPath | None,
    source: StrPath | None,
    law: StrPath | None,
) -> StrPath:
    """Returns the directory that was written."""
    # Python takes Ctrl-C only in its main thread, and never while that is in C.
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(1) as pool:
        options = _save_starting_arrays(options, Path(folder))
        text = json.dumps(options, default=_to_builtin, allow_nan=False)
        request = UniverseRequest(*map(to_c_string, (text, out, source, law)), api.tileStopCreate())
        weakref.finalize(request, api.tileStopDestroy, request.stop)
        try:
            running = pool.submit(call_for_text, function, request)
            # A signal that lands on another thread would not end a wait without a timeout.
            while wait([running], timeout=0.1).not_done:
                pass
        finally:
            api.tileStopRequest(request.stop)
    directory: str = json.loads(running.result())["directory"]
    return directory if out is None else out
