"""Runs OPH universes and opens their directories. docs/universe-dataset.md defines the arrays."""

import json
import weakref
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any, Literal, TypedDict, Unpack

import numpy as np

from ._arrays import Array
from ._library import (
    StrPath,
    TilestackError,
    UniverseRequest,
    api,
    call_for_text,
    to_c_int,
    to_c_string,
)

__all__ = ["Options", "Universe", "open", "resume", "run"]

_SCHEMA = "oph.universe.run.v2"


class Options(TypedDict, total=False):
    """The flags of `tile-universe run`, under their keys in the `config` of run.json."""

    level: int
    sweeps: int
    schedule: int
    prep: str
    cost: Literal["binding", "additive", "flat", "wilson"]
    kappa: int
    track: bool
    track_intra: bool
    register: bool
    observers: bool
    cut_ratio: float
    cut_step: int
    full_cut_level: int
    checkpoint_every: int
    records: str
    patch_radius: int
    series_every: int
    twists: bool
    offsets: str


class Universe:
    """The directory of a finished run. Its arrays are read when they are asked for."""

    path: Path
    description: dict[str, Any]
    """All of run.json."""

    def __init__(self, path: StrPath) -> None:
        self.path = Path(path).resolve()
        if (self.path / "resume/plan.json").exists():
            raise TilestackError(f"the run in {path} is unfinished; resume it first")
        try:
            self.description = json.loads(self._find("run.json").read_bytes())
        except ValueError as error:
            raise TilestackError(f"{self.path / 'run.json'}: {error}") from None
        if not isinstance(self.description, dict) or self.description.get("schema") != _SCHEMA:
            raise TilestackError(f"{path} does not hold a run of the format {_SCHEMA}")

    @property
    def config(self) -> dict[str, Any]:
        return dict(self.description["config"])

    @property
    def totals(self) -> dict[str, Any]:
        return dict(self.description["totals"])

    @property
    def cut_depths(self) -> list[int]:
        """The depth of each cut, by its number."""
        return [cut["depth"] for cut in self.description["cuts"]]

    @property
    def observers(self) -> list[int]:
        """The carriers that have an observer."""
        return [observer["carrier"] for observer in self.description["observers"]]

    def stats(self) -> dict[str, Array]:
        """Columns with a row for each sweep."""
        return self.read("stats.npz")

    def catalogue(self) -> dict[str, Array]:
        """Columns with a row for each identity."""
        return self.read("catalogue.npz")

    def cut(self, number: int) -> dict[str, Array]:
        return self.read(self.description["cuts"][number]["file"])

    def end(self) -> dict[str, Array]:
        """The cut after all attempts."""
        return self.read("cuts/end.npz")

    def observer(self, carrier: int) -> dict[str, Array]:
        return self.read(f"observers/obs_{carrier}.npz")

    def record(self, sweep: int) -> dict[str, Array]:
        """Every attempt of a sweep that the run's `records` named."""
        return self.read(f"records/sweep_{sweep:06}.npz")

    def final_loads(self) -> Array:
        return np.asarray(np.load(self._find("final_loads.npy")))

    def read(self, name: str) -> dict[str, Array]:
        """The arrays of any .npz file of the run, such as "geometry.npz"."""
        with np.load(self._find(name)) as archive:
            return dict(archive)

    def verify(self) -> None:
        """Checks the files, and executes the run again. Raises TilestackError if any differ."""
        api.tileUniverseVerify(to_c_string(self.path))

    def replay(self, begin: int, end: int, out: StrPath) -> None:
        """Writes every attempt of the sweeps from `begin` to `end` - 1 to `out`/records."""
        sweeps = to_c_int("begin", begin), to_c_int("end", end)
        api.tileUniverseReplay(to_c_string(self.path), *sweeps, to_c_string(out))

    def view(self, page: StrPath) -> None:
        """Writes an HTML page that shows the run."""
        api.tileUniverseView(to_c_string(self.path), to_c_string(page))

    def __repr__(self) -> str:
        return f"tilestack.universe.open({str(self.path)!r})"

    def _find(self, name: str) -> Path:
        path = (self.path / name).resolve()
        if not (path.is_relative_to(self.path) and path.is_file()):
            raise TilestackError(f"{self.path} has no file {name}")
        return path


def _to_builtin(value: object) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    raise TypeError(f"an option cannot be {value!r}")


def _execute(
    options: Options, out: StrPath | None, source: StrPath | None, law: StrPath | None
) -> Universe:
    text = json.dumps(options, default=_to_builtin, allow_nan=False)
    request = UniverseRequest(*map(to_c_string, (text, out, source, law)), api.tileStopCreate())
    weakref.finalize(request, api.tileStopDestroy, request.stop)
    # Python takes Ctrl-C only in its main thread, and never while that is in C.
    with ThreadPoolExecutor(1) as pool:
        try:
            running = pool.submit(call_for_text, api.tileUniverseRun, request)
            # A signal that lands on another thread would not end a wait without a timeout.
            while wait([running], timeout=0.1).not_done:
                pass
        finally:
            api.tileStopRequest(request.stop)
    result = json.loads(running.result())
    return Universe(result["directory"] if out is None else out)


def run(out: StrPath, *, law: StrPath | None = None, **options: Unpack[Options]) -> Universe:
    """Runs a universe into `out`, a new or empty directory. `level` is required.

    `law` is a file to run in place of the shipped law. After a KeyboardInterrupt, the directory
    holds the sweeps so far, and `resume` finishes it.
    """
    return _execute(options, out, None, law)


def resume(source: StrPath, *, out: StrPath | None = None, **options: Unpack[Options]) -> Universe:
    """Goes on with a run directory, or from one of its checkpoints. `sweeps` says how many more."""
    return _execute(options, out, source, None)


def open(path: StrPath) -> Universe:
    """Opens the directory of a finished run."""
    return Universe(path)
