"""The seeds of the targets for what tile-universe reads, and the directories that they edit."""

import json
import re
import shutil
import tarfile
import zipfile
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path

import numpy as np
from seed_tools import ROOT, Seed, run

FEW_CUTS = "--cut-ratio 8 --cut-step 24"
# Observers would be most of the work of a whole command, so only `long` has them.
COMMANDS = {
    "exact": f"run --sweeps 3 --no-observers --records 1:2 --series-every 2 {FEW_CUTS}",
    "loop": f"run --sweeps 3 --no-observers --twists --offsets iid:1 --prep LOADS {FEW_CUTS}",
    "watched": f"run --sweeps 1 --patch-radius 1 {FEW_CUTS}",
    "long": "run --sweeps 16 --checkpoint-every 1 --patch-radius 0 --cut-ratio 99 --cut-step 99",
    "matrix": "dipoles --backgrounds 1/3 --charges 1 --separations 1 --radii 1 --sweeps 4",
    "ensemble": "ensemble --seeds 2 --sweeps 2 --vary kappa=5 --prep canonical:1/2:{seed}",
    "kept": f"ensemble --seeds 1 --sweeps 1 --keep-runs --no-observers {FEW_CUTS}",
}
# For each target, the directories and the files in them that it reads.
READ_FILES = {
    "checkpoint": [
        "exact/checkpoints/*",
        "loop/checkpoints/*",
        "watched/checkpoints/aux*",
        "long/checkpoints/*17.*",
        "unfinished/resume/*_*",
    ],
    "run-directory": [
        "exact/run.json",
        "loop/run.json",
        "watched/run.json",
        "exact/MANIFEST.sha256",
        "exact/c[au]t*",
        "exact/stats.npz",
        "exact/view/*",
        "loop/cuts/end.npz",
        "watched/observers/*",
        "watched/view/observer*",
        "matrix/*summary.json",
        "matrix/*arrays.npz",
    ],
    "verify": ["exact/*", "loop/*.npy", "matrix/*.json", "ensemble/*", "kept/*run.json"],
    "resume": [
        "exact/[cM]*.[js]*",
        "exact/run.json",
        "loop/checkpoints/*",
        "loop/initial*",
        "unfinished/resume/plan.json",
        "stopped/resume/*",
        "stopped/matrix.json",
        "regrown/*",
        "kept/*.json",
    ],
}


def mark_unfinished(folder: Path, description: str) -> None:
    (folder / "resume").mkdir()
    schema = json.loads((folder / description).read_text())["schema"]
    (folder / "resume/plan.json").write_text(json.dumps({"schema": schema}))
    (folder / "MANIFEST.sha256").rename(folder / "resume/digests.sha256")


def stop_matrix(folder: Path) -> None:
    """Puts a state that is saved after two sweeps in place of the files of run 1."""
    mark_unfinished(folder, "matrix.json")
    (files,) = folder.glob("*_q1_r1")
    arrays = dict(np.load(files / "arrays.npz"))
    currents = arrays["cumulative_current_per_seam"]
    saved = {name: rows[:2] for name, rows in arrays.items() if len(rows) == len(arrays["sweep"])}
    saved |= {
        "seconds": 1.0,
        "sweeps_done": 2,
        "generator": np.arange(4, dtype=np.uint64),
        "totals": np.zeros(3, np.int64),
        "early_currents": currents,
        "late_loads": arrays["final_loads"].astype(np.int32),
        "field_load": arrays["final_loads"],
        "field_offset": np.load(files / "offsets.npy"),
        "field_current": currents,
        "field_draws": arrays["draws_per_seam_late"],
        "field_descents": arrays["draws_per_seam_late"] // 2,
        "field_release": np.zeros(len(currents), np.int64),
        "field_current_events": arrays["nonzero_events_per_carrier_late"],
    }
    np.savez(folder / "resume/run_1.npz", **saved)
    shutil.rmtree(files)


def make_directories(folder: Path) -> None:
    loads = folder.with_name("loads.npy")
    np.save(loads, np.arange(240) % 7)
    for name, command in COMMANDS.items():
        words = [loads if word == "LOADS" else word for word in command.split()]
        run("tile-universe", *words, "--level", "0", "--out", folder / name)
    # Its last checkpoint is then an increment.
    run("tile-universe", "run", "--resume", folder / "long", "--sweeps", "1")
    stop_matrix(shutil.copytree(folder / "matrix", folder / "stopped"))
    mark_unfinished(shutil.copytree(folder / "ensemble", folder / "regrown"), "ensemble.json")
    with tarfile.open(ROOT / "test/Formats/Inputs/runs-v2.tar.xz") as samples:
        samples.extractall(folder, [x for x in samples if x.name.startswith("unfinished")])


def split_file(path: Path) -> Iterator[tuple[str, bytes]]:
    """A file, or each of its arrays with its name."""
    if path.suffix == ".npz":
        with zipfile.ZipFile(path) as archive:
            for member in archive.namelist():
                yield f" {member.removesuffix('.npy')}", archive.read(member)
        return
    yield "", path.read_bytes()
    if path.name == "run.json":
        # As the release wrote it. The digest would refuse every other option.
        yield "", re.sub(rb' "numbers_sha256".*\n', b"", path.read_bytes())


def from_directories(folder: Path) -> Iterator[Seed]:
    names = sorted((str(path.relative_to(folder)) for path in folder.rglob("*.*")), reverse=True)
    for target, patterns in READ_FILES.items():
        # Of files that differ only in a number, the last.
        kinds: dict[str, str] = {}
        for name in names:
            if not name.endswith(".md") and any(fnmatch(name, x) for x in patterns):
                kinds.setdefault(re.sub(r"\d+", "", name), name)
        tried = set()
        for name in kinds.values():
            directory, file = name.split("/", 1)
            for array, contents in split_file(folder / name):
                yield (
                    target,
                    f"{directory} {file}{array}\n".encode() + contents,
                    directory not in tried,
                )
                tried.add(directory)


def from_universe(fixtures: Path) -> Iterator[Seed]:
    folder = fixtures / "runs"
    make_directories(folder)
    yield from from_directories(folder)

    for path in sorted(ROOT.glob("lib/Universe/**/*.mlir")):
        law = re.sub(rb" *//.*\n", b"\n", path.read_bytes())
        yield "law", f"{path.stem}\n".encode() + law, True
    options = {"level": 1, "sweeps": 2, "prep": "canonical:1/3:-7", "records": "0:1,1:2"}
    options |= {"twists": True, "offsets": "iid:3", "cost": "flat", "cut_ratio": 1.5, "kappa": 2}
    yield "options", f"run\n{json.dumps(options, indent=0)}".encode(), True
    for command, name in ("dipoles", "matrix"), ("ensemble", "ensemble"), ("ensemble", "kept"):
        stored = json.loads(next((folder / name).glob("[em]*.json")).read_text())["config"]
        yield "options", f"{command}\n{json.dumps(stored, indent=0)}".encode(), True
