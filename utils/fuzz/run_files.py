"""Compares a run directory with another, or with a plain universe."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from plain_universe import Arrays, PlainUniverse, join, stack


class Difference(Exception):
    """Its arguments are the file, and what differs in it."""


def load(path: Path) -> Arrays:
    with np.load(path) as arrays:
        return dict(arrays)


def drop_clocks(entries: dict[str, Any]) -> dict[str, Any]:
    return {k: v for k, v in entries.items() if not k.endswith("seconds") and k != "resumed_from"}


def read_contents(path: Path) -> dict[str, Any]:
    """What a file says, without clocks and without how the run was split up."""
    if path.suffix == ".npz":
        arrays = load(path).items()
        return {k: (v.dtype, v.shape, v.tobytes()) for k, v in arrays if not k.endswith("seconds")}
    if path.suffix == ".npy":
        return {"array": np.load(path).tobytes()}
    if path.suffix == ".json":
        return dict(json.loads(path.read_text(), object_hook=drop_clocks))
    return {} if path.name == "MANIFEST.sha256" else {"bytes": path.read_bytes()}


def list_files(run: Path, patterns: Sequence[str] = ()) -> set[Path]:
    found = (path for pattern in patterns or ["**/*"] for path in run.glob(pattern))
    return {path.relative_to(run) for path in found if path.is_file()}


def check_same(first: Path, second: Path, patterns: Sequence[str] = ()) -> None:
    """Two directories hold the same data, in all files or in those that match."""
    names, others = list_files(first, patterns), list_files(second, patterns)
    if not names or names != others:
        raise Difference("the list of files", *map(str, sorted(names ^ others)))
    for name in sorted(names):
        if (first / name).read_bytes() == (second / name).read_bytes():
            continue
        a, b = read_contents(first / name), read_contents(second / name)
        if a != b:
            raise Difference(str(name), *sorted(k for k in a | b if a.get(k) != b.get(k)))


def check_whole(run: Path) -> None:
    """No file is partial, unless it is still being staged."""
    for name in list_files(run):
        try:
            if not name.is_relative_to("resume/partial"):
                read_contents(run / name)
        except Exception as error:
            raise Difference(str(name), "it is partial") from error


def check_arrays(name: str, stored: Any, expected: Arrays) -> None:
    for key, values in expected.items():
        if key not in stored or not np.array_equal(stored[key], values):
            raise Difference(name, key)


def check_file(run: Path, name: str, expected: Arrays) -> None:
    with np.load(run / name) as stored:
        check_arrays(name, stored, expected)


def check_records(run: Path, plain: PlainUniverse, sweeps: Sequence[int]) -> None:
    names = [f"records/sweep_{sweep:06}.npz" for sweep in sweeps]
    if sorted(map(str, list_files(run, ["records/*.npz"]))) != names:
        raise Difference("records", "the list of files")
    for name, sweep in zip(names, sweeps, strict=True):
        check_file(run, name, plain.records[sweep])


def read_series(run: Path) -> Arrays:
    """A run's snapshots, however they are split into blocks."""
    listed = json.loads((run / "run.json").read_text())["series"]
    return join([load(run / entry["file"]) for entry in listed])


def check_against(run: Path, plain: PlainUniverse) -> None:
    """A finished run holds what the plain universe does."""
    config, description = plain.config, json.loads((run / "run.json").read_text())
    check_records(run, plain, [s for s in range(config.sweeps) if config.is_recorded(s)])
    check_file(run, "stats.npz", stack(plain.statistics))
    check_file(run, "catalogue.npz", stack(plain.catalogue.rows) or {"cls": []})
    check_arrays("series", read_series(run), stack(plain.snapshots))
    check_arrays(
        "final_loads.npy", {"": np.load(run / "final_loads.npy")}, {"": plain.states[-1]["loads"]}
    )
    check_arrays(
        "run.json", description["totals"], {"attempts_to_balanced_class": plain.balanced_at}
    )
    saved = {0, config.sweeps, *range(0, config.sweeps, config.checkpoint_every or 2**31)}
    for sweep in saved:
        check_file(run, f"checkpoints/ckpt_{sweep:06}.npz", plain.states[sweep])

    entries, loads_by_cut = [*description["cuts"], description["end"]], []
    for entry, (cut, loads) in zip(entries, plain.make_cuts(), strict=False):
        check_file(run, entry["file"], cut)
        loads_by_cut.append(loads.reshape(-1, 12).astype(np.uint8))
    for carrier in plain.observers:
        with np.load(run / (name := f"observers/obs_{carrier}.npz")) as stored:
            patches = np.array(loads_by_cut)[:, stored["patch_cells"]].reshape(len(entries), -1)
            check_arrays(name, stored, plain.get_tape(carrier) | {"cut_patch_loads": patches})
