"""Compares, inspects, damages and interrupts run directories, for the lit tests."""

import hashlib
import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np


def contents(path):
    """What a file says, without clocks and without how the run was split up."""
    if path.suffix == ".npz":
        with np.load(path) as arrays:
            return {
                name: (array.dtype, array.shape, array.tobytes())
                for name, array in arrays.items()
                if not name.endswith("seconds")
            }
    if path.name == "run.json":
        run = json.loads(path.read_text())
        return {k: v for k, v in run.items() if k not in ("runtime_seconds", "resumed_from")}
    if path.suffix == ".json":
        return json.loads(path.read_text())
    return None if path.name == "MANIFEST.sha256" else path.read_bytes()


def files(run, patterns):
    found = (path for pattern in patterns for path in Path(run).glob(pattern))
    return sorted(path.relative_to(run) for path in found if path.is_file())


def same(first, second, *patterns):
    """Two directories hold the same data, in all files or in those that match."""
    names = files(first, patterns or ["**/*"])
    assert names and names == files(second, patterns or ["**/*"]), "the files differ"
    for name in names:
        a, b = contents(first / name), contents(second / name)
        assert a == b, (name, [k for k in a if a[k] != b.get(k)] if isinstance(a, dict) else "")


def same_series(first, second):
    """Two runs have the same snapshots, however these are split into blocks."""

    def join(run):
        listed = json.loads(Path(run, "run.json").read_text())["series"]
        blocks = [np.load(Path(run, entry["file"])) for entry in listed]
        return {name: np.concatenate([b[name] for b in blocks]).tolist() for name in blocks[0]}

    assert join(first) == join(second)


def show(directory, expression):
    """Prints an expression of `run` (run.json), `load(file)` and `read(file)`."""
    names = {
        "np": np,
        "load": lambda name: np.load(Path(directory, name)),
        "read": lambda name: json.loads(Path(directory, name).read_text()),
    }
    print(eval(expression, {**names, "run": names["read"]("run.json")}))


def edit(directory, name, statement):
    """Runs a statement on a file's `data`, and brings the manifest up to date."""
    path = Path(directory, name)
    data = dict(np.load(path)) if path.suffix == ".npz" else json.loads(path.read_text())
    exec(statement, {"data": data, "np": np})
    if path.suffix == ".npz":
        np.savez(path, **data)
    else:
        path.write_text(json.dumps(data))
    manifest = Path(directory, "MANIFEST.sha256")
    digest = hashlib.sha256(path.read_bytes()).hexdigest()
    lines = manifest.read_text().splitlines()
    manifest.write_text("".join(f"{digest if x[66:] == name else x[:64]}{x[64:]}\n" for x in lines))


def interrupt(name, trigger, *command):
    """Sends a command a signal as soon as the file `trigger` exists."""
    with subprocess.Popen(command) as process:
        while not Path(trigger).exists():
            assert process.poll() is None, "the command ended first"
            time.sleep(0.0005)
        process.send_signal(signal.Signals[name])
    print("status", process.returncode)


if __name__ == "__main__":
    globals()[sys.argv[1].replace("-", "_")](*sys.argv[2:])
