"""Ensembles: a range of seeds over a grid of options."""

import csv
from collections.abc import Mapping, Sequence
from typing import Any, Unpack

import numpy as np

from .._arrays import Array
from .._library import StrPath, api
from ._directory import Directory
from ._execution import execute
from ._runs import Options, Universe


class Ensemble(Directory):
    """The directory of a finished ensemble."""

    _FILE = "ensemble.json"
    _SCHEMA = "tilestack.universe.ensemble.v1"

    @property
    def seeds(self) -> range:
        return range(*map(int, self.config["seeds"].split(":")))

    @property
    def points(self) -> list[dict[str, Any]]:
        """The values of the varied options, by the number of the point."""
        return list(self.description["points"])

    def table(self) -> dict[str, Array]:
        """The columns of table.csv, with a row for each point and sweep. Gaps are NaN."""
        with self._find("table.csv").open(encoding="utf-8", newline="") as file:
            names, *rows = csv.reader(file)
        points = self.points
        columns = {}
        for place, name in enumerate(names):
            if name in points[0]:
                columns[name] = np.array([points[int(row[0])][name] for row in rows])
            elif name in ("point", "sweep", "runs"):
                columns[name] = np.array([int(row[place]) for row in rows], np.int64)
            else:
                columns[name] = np.array([float(row[place] or "nan") for row in rows])
        return columns

    def stats(self, point: int) -> dict[str, Array]:
        """The statistics of a point's runs, by seed and then by sweep."""
        runs = [self.read(f"{_get_folder(point, seed)}/stats.npz") for seed in self.seeds]
        return {name: np.stack([run[name] for run in runs]) for name in runs[0]}

    def run(self, point: int, seed: int) -> Universe:
        """One run of an ensemble that was made with `keep_runs`."""
        return Universe(self._find(f"{_get_folder(point, seed)}/run.json").parent)


def _get_folder(point: int, seed: int) -> str:
    return f"runs/point_{point}/seed_{seed}"


def ensemble(
    out: StrPath,
    *,
    seeds: int | range | None = None,
    vary: Mapping[str, Sequence[Any] | Array] | None = None,
    keep_runs: bool | None = None,
    table_every: int | None = None,
    law: StrPath | None = None,
    resume: bool = False,
    **options: Unpack[Options],
) -> Ensemble:
    """Runs each of `seeds` with every combination of the values in `vary`, into `out`.

    `seeds`, a count or a range, is required. `vary` maps options, or "law", to their values. After
    a KeyboardInterrupt, `ensemble(out, resume=True)` finishes it; more `seeds` extend it.
    """
    if isinstance(seeds, range) and seeds.step != 1:
        raise ValueError(f"the seeds must be consecutive, not {seeds}")
    if any(np.ndim(values) > 1 for values in (vary or {}).values()):
        raise TypeError("vary cannot hold arrays; save each array, and list the paths")
    given = {
        "seeds": f"{seeds.start}:{seeds.stop}" if isinstance(seeds, range) else seeds,
        "vary": vary,
        "keep_runs": keep_runs,
        "table_every": table_every,
    }
    request = {**options, **{key: value for key, value in given.items() if value is not None}}
    source = out if resume else None
    return Ensemble(execute(api.tileUniverseRunEnsemble, request, out, source, law))


def open_ensemble(path: StrPath) -> Ensemble:
    """Opens the directory of a finished ensemble."""
    return Ensemble(path)
