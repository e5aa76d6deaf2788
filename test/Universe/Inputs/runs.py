"""Compares, inspects, damages and interrupts run directories, for the lit tests."""

import hashlib
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from run_files import check_arrays, check_same, check_whole, read_series


def same(first, second, *patterns):
    check_same(Path(first), Path(second), patterns)


def same_series(first, second):
    expected = read_series(Path(first))
    assert expected
    check_arrays("series", read_series(Path(second)), expected)


def whole(directory):
    check_whole(Path(directory))


def show(directory, expression):
    """Prints an expression of `run` (run.json), `load(file)`, `read(file)` and `size(pattern)`."""
    names = {
        "np": np,
        "load": lambda name: np.load(Path(directory, name)),
        "read": lambda name: json.loads(Path(directory, name).read_text()),
        "size": lambda pattern: sum(path.stat().st_size for path in Path(directory).glob(pattern)),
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
    vouch(directory, name)


def vouch(directory, *names):
    """Makes the manifest match these files, which may be new or gone."""
    manifest = Path(directory, "MANIFEST.sha256")
    digests = {x[66:]: x[:64] for x in manifest.read_text().splitlines()}
    for name in names:
        if (path := Path(directory, name)).exists():
            digests[name] = hashlib.sha256(path.read_bytes()).hexdigest()
        else:
            del digests[name]
    manifest.write_text("".join(f"{digest}  {name}\n" for name, digest in digests.items()))


def edit_law(directory, statement):
    """Runs a statement on the `text` of a run's law, and brings its digest up to date."""
    edit(
        directory,
        "run.json",
        f"""import hashlib; text = data["law"]["text"]; {statement}; data["law"].update(
            text=text, sha256=hashlib.sha256(text.encode()).hexdigest())""",
    )


def flip_bit(path):
    data = bytearray(Path(path).read_bytes())
    data[len(data) // 2] ^= 1
    Path(path).write_bytes(data)


def act_during(command, trigger, act):
    """Calls `act` with the command's process as soon as the file `trigger` exists."""
    with subprocess.Popen(command) as process:
        while not Path(trigger).exists():
            assert process.poll() is None, "the command ended first"
            time.sleep(0.0005)
        act(process)
    print("status", process.returncode)


def interrupt(name, trigger, *command):
    act_during(command, trigger, lambda process: process.send_signal(signal.Signals[name]))


def damage_during(path, *command):
    act_during(command, path, lambda _: flip_bit(path))


def kill_rank(rank, trigger, *mpirun):
    def kill(process):
        ranks = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
        os.kill(int(ranks[int(rank)]), signal.SIGKILL)

    act_during(mpirun, trigger, kill)


if __name__ == "__main__":
    globals()[sys.argv[1].replace("-", "_")](*sys.argv[2:])
