"""Matrices of pinned-dipole runs."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Literal, TypedDict, Unpack

from .._arrays import Array
from .._library import StrPath, api
from ._directory import ViewableDirectory
from ._execution import execute


class DipoleOptions(TypedDict, total=False):
    """The flags of `tile-universe dipoles`, under their keys in the `config` of matrix.json."""

    level: int
    backgrounds: Sequence[str]
    charges: Sequence[int]
    separations: Sequence[int]
    sweeps: int
    frozen_sweeps: int
    radii: Sequence[int]
    start: Literal["relaxed", "background"]
    gluing: Literal["port_pair", "face_axis"]
    schedule_base: int


class Dipoles(ViewableDirectory):
    """The directory of a finished matrix."""

    _FILE = "matrix.json"
    _SCHEMA = "tilestack.universe.dipoles.v1"

    @cached_property
    def summaries(self) -> dict[str, dict[str, Any]]:
        """Each run's summary.json, by the run's name, such as "L3_1-3_q2_r8"."""
        return {row["name"]: row for row in self._read_json("summary.json")["rows"]}

    def arrays(self, name: str) -> dict[str, Array]:
        return self.read(f"{name}/arrays.npz")

    def offsets(self, name: str) -> Array:
        return self._read_array(f"{name}/offsets.npy")


def dipoles(
    out: StrPath,
    *,
    law: StrPath | None = None,
    resume: bool = False,
    **options: Unpack[DipoleOptions],
) -> Dipoles:
    """Runs a matrix into `out`, a new or empty directory. `level` is required.

    After a KeyboardInterrupt, `dipoles(out, resume=True)` finishes it.
    """
    return Dipoles(execute(api.tileUniverseRunDipoles, options, out, out if resume else None, law))


def open_dipoles(path: StrPath) -> Dipoles:
    """Opens the directory of a finished matrix."""
    return Dipoles(path)
