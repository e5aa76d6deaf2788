"""Single runs."""

from typing import Any, Literal, TypedDict, Unpack

from .._arrays import Array
from .._library import StrPath, api, to_c_int, to_c_string
from ._directory import ViewableDirectory
from ._execution import execute


class Options(TypedDict, total=False):
    """The flags of `tile-universe run`, under their keys in the `config` of run.json."""

    level: int
    sweeps: int
    schedule: int
    prep: StrPath | Array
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
    offsets: StrPath | Array


class Universe(ViewableDirectory):
    """The directory of a finished run."""

    _FILE = "run.json"
    _SCHEMA = "oph.universe.run.v2"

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
        return self._read_array("final_loads.npy")

    def replay(self, begin: int, end: int, out: StrPath) -> None:
        """Writes every attempt of the sweeps from `begin` to `end` - 1 to `out`/records."""
        sweeps = to_c_int("begin", begin), to_c_int("end", end)
        api.tileUniverseReplay(to_c_string(self.path), *sweeps, to_c_string(out))


def run(out: StrPath, *, law: StrPath | None = None, **options: Unpack[Options]) -> Universe:
    """Runs a universe into `out`, a new or empty directory. `level` is required.

    `law` is a file to run in place of the shipped law. After a KeyboardInterrupt, the directory
    holds the sweeps so far, and `resume` finishes it.
    """
    return Universe(execute(api.tileUniverseRun, options, out, None, law))


def resume(source: StrPath, *, out: StrPath | None = None, **options: Unpack[Options]) -> Universe:
    """Goes on with a run directory, or from one of its checkpoints. `sweeps` says how many more."""
    return Universe(execute(api.tileUniverseRun, options, out, source, None))


def open(path: StrPath) -> Universe:
    """Opens the directory of a finished run."""
    return Universe(path)
