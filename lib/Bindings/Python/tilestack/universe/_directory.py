"""What the directories of runs, matrices and ensembles have in common."""

import json
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from .._arrays import Array
from .._library import StrPath, TilestackError, api, to_c_string

_OPENERS = {"run.json": "open", "matrix.json": "open_dipoles", "ensemble.json": "open_ensemble"}


class Directory:
    """A finished directory. Its arrays are read when they are asked for."""

    _FILE: ClassVar[str]
    _SCHEMA: ClassVar[str]

    path: Path
    description: dict[str, Any]
    """All of run.json, matrix.json or ensemble.json."""

    def __init__(self, path: StrPath) -> None:
        self.path = Path(path).resolve()
        if (self.path / "resume/plan.json").exists():
            raise TilestackError(f"the run in {path} is unfinished; resume it first")
        found = [file for file in _OPENERS if (self.path / file).exists()]
        if found and self._FILE not in found:
            raise TilestackError(f"{path} has a {found[0]}; use {_OPENERS[found[0]]}()")
        self.description = self._read_json(self._FILE)
        if self.description.get("schema") != self._SCHEMA:
            raise TilestackError(f"{path} does not hold a run of the format {self._SCHEMA}")

    @property
    def config(self) -> dict[str, Any]:
        return dict(self.description["config"])

    def read(self, name: str) -> dict[str, Array]:
        """The arrays of any .npz file in the directory, such as "geometry.npz"."""
        with np.load(self._find(name)) as archive:
            return dict(archive)

    def verify(self) -> None:
        """Checks the files, and executes every run again. Raises TilestackError if any differ."""
        api.tileUniverseVerify(to_c_string(self.path))

    def __repr__(self) -> str:
        return f"tilestack.universe.{_OPENERS[self._FILE]}({str(self.path)!r})"

    def _find(self, name: str) -> Path:
        path = (self.path / name).resolve()
        if not (path.is_relative_to(self.path) and path.is_file()):
            raise TilestackError(f"{self.path} has no file {name}")
        return path

    def _read_array(self, name: str) -> Array:
        return np.asarray(np.load(self._find(name)))

    def _read_json(self, name: str) -> dict[str, Any]:
        try:
            value = json.loads(self._find(name).read_bytes())
        except ValueError as error:
            raise TilestackError(f"{self.path / name}: {error}") from None
        if not isinstance(value, dict):
            raise TilestackError(f"{self.path / name} does not hold a JSON object")
        return value


class ViewableDirectory(Directory):
    def view(self, page: StrPath) -> None:
        """Writes an HTML page that shows the directory."""
        api.tileUniverseView(to_c_string(self.path), to_c_string(page))
