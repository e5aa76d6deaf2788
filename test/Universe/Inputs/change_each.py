"""Changes each array and each number of a run by the least amount, and expects verify to notice.

    change_each.py DIR [PATTERN...]

The manifest is made to match. To save time many changes are tried at once, but one counts as
caught only if verify names it, or fails when it is the only one.
"""

import hashlib
import io
import json
import math
import random
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
from run_files import list_files

TIMINGS = ("seconds", "stats_seconds", "added_stats_seconds", "runtime_seconds")
# verify prints 100 failures, and one change may cause several.
BATCH = 80


class Place(NamedTuple):
    file: str
    # An array's name, or the keys and indices that lead to a number.
    path: tuple

    def __str__(self):
        """How verify names it."""
        if self.file.endswith(".npz"):
            return f"{self.file}: array '{self.path[0]}':"
        steps = "".join(f"[{x}]" if isinstance(x, int) else f".{x}" for x in self.path)
        return f"{self.file}: {steps[1:]} " if steps else f"{self.file}: "


def decode(name, data):
    if name.endswith(".json"):
        return json.loads(data)
    loaded = np.load(io.BytesIO(data))
    return dict(loaded) if name.endswith(".npz") else loaded


def encode(name, value):
    if name.endswith(".json"):
        return json.dumps(value).encode()
    stream = io.BytesIO()
    if name.endswith(".npz"):
        np.savez(stream, **value)
    else:
        np.save(stream, value)
    return stream.getvalue()


def find_paths(value, path=()):
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            if key not in TIMINGS:
                yield from find_paths(inner, (*path, key))
    elif isinstance(value, int | float | np.ndarray):
        yield path


def change_array(array, chance):
    """Flips the lowest bit of one element, or gives an empty array one."""
    if array.size == 0:
        return np.zeros([extent or 1 for extent in array.shape], array.dtype)
    changed = array.copy()
    changed.reshape(-1).view(np.uint8)[array.itemsize * chance.randrange(array.size)] ^= 1
    return changed


def change(value, path, chance):
    if path:
        value[path[0]] = change(value[path[0]], path[1:], chance)
        return value
    if isinstance(value, np.ndarray):
        return change_array(value, chance)
    if isinstance(value, bool):
        return not value
    return value + 1 if isinstance(value, int) else math.nextafter(value, math.inf)


class Run:
    def __init__(self, directory):
        self.directory = directory
        self.manifest = (directory / "MANIFEST.sha256").read_text()
        self.files = {str(x): (directory / x).read_bytes() for x in list_files(directory)}

    def store(self, files):
        manifest = self.manifest
        for name, data in files.items():
            (self.directory / name).write_bytes(data)
            before, after = (hashlib.sha256(x).hexdigest() for x in (self.files[name], data))
            manifest = manifest.replace(f"{before}  {name}\n", f"{after}  {name}\n")
        (self.directory / "MANIFEST.sha256").write_text(manifest)

    def verify(self, places):
        """Returns verify's complaints with these places changed."""
        values = {name: decode(name, self.files[name]) for name in {x.file for x in places}}
        for place in places:
            values[place.file] = change(values[place.file], place.path, random.Random(str(place)))
        self.store({name: encode(name, value) for name, value in values.items()})
        done = subprocess.run(["tile-universe", "verify", self.directory], capture_output=True)
        self.store({name: self.files[name] for name in values})
        assert done.returncode == bool(done.stderr) and b"MANIFEST" not in done.stderr, done
        return done.stderr.decode()

    def find_missed(self, places):
        complaints = self.verify(places)
        if len(places) == 1:
            return [] if complaints else places
        rest = [place for place in places if f"/{place}" not in complaints]
        halves = [rest[: len(rest) // 2], rest[len(rest) // 2 :]]
        return [place for half in halves if half for place in self.find_missed(half)]


def main(directory, *patterns):
    run = Run(Path(directory))
    assert not run.verify([]), "the run is not sound to begin with"
    places = [
        Place(name, path)
        for name in sorted(map(str, list_files(run.directory, patterns)))
        if name.endswith((".json", ".npy", ".npz"))
        for path in find_paths(decode(name, run.files[name]))
    ]
    batches = (places[first : first + BATCH] for first in range(0, len(places), BATCH))
    missed = [str(place) for batch in batches for place in run.find_missed(batch)]
    print(f"{len(places)} changes, {len(missed)} missed", *missed, sep="\n")
    return bool(missed)


sys.exit(main(*sys.argv[1:]))
