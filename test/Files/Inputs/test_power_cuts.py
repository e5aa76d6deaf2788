"""What a tool has reported as written outlasts a power cut, and nothing is left half written.

TREES sets how many of a universe's possible trees are resumed; the others are only inspected.
"""

import hashlib
import json
import os
import random
import shutil
import unittest
from pathlib import Path

from device import Device, read_tree, write_tree
from fixture import COMPILE, RUN, prepare, run
from run_files import check_same

TREES = int(os.environ.get("TREES", 6))
FLAGS = "--level 0 --checkpoint-every 2 --series-every 3 --records 3:4 --cut-ratio 8 --no-observers"
START = f"tile-universe run {FLAGS} --sweeps 5 --out new/run"


def make_device(tree):
    shutil.rmtree("device", ignore_errors=True)
    write_tree(Path("device"), tree)
    return Device(Path("device"))


class Outputs(unittest.TestCase):
    def test_the_previous_file_or_the_new_one(self):
        prepare()
        inputs = {x.name: x.read_bytes() for x in Path().iterdir() if x.is_file()}
        for command in f"{COMPILE} model.mlir -o out", f"{RUN} --weights w.npz --output out":
            for before in {}, {"out": b"previous"}:
                device = make_device(inputs | before)
                status, trees = device.run(command)
                written = Path("device/out").read_bytes()
                self.assertEqual((status, device.cut()), (0, inputs | {"out": written}))
                self.assertEqual({x.get("out") for x in trees}, {before.get("out"), written})


def flatten(tree, folder=""):
    files = {}
    for name, entry in tree.items():
        files |= (
            flatten(entry, f"{folder}{name}/")
            if isinstance(entry, dict)
            else {folder + name: entry}
        )
    return files


def get_run(tree):
    return flatten(tree.get("new", {}).get("run", {}))


def list_checkpoints(files):
    return {name for name in files if "ckpt_" in name and name.endswith(".json")}


class Universes(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        run(f"tile-universe run {FLAGS} --sweeps 5 --out whole")
        cls.whole = read_tree(Path("whole"))

    def inspect(self, files):
        """With a plan, the latest checkpoint has its files. Without, the run is whole or none."""
        if "resume/plan.json" in files:
            saved = max(list_checkpoints(files), key=lambda name: name[-11:], default=None)
            history = json.loads(files[saved]) if saved else {}
            lists = [
                history.get(x, []) for x in ("cuts", "series_blocks", "records", "checkpoints")
            ]
            names = [entry["file"] for entries in lists for entry in entries]
            names += [x.replace(".npz", ".json") for x in names if "ckpt_" in x]
            names += [x.replace("ckpt_", "aux_") for x in names if x.endswith(".npz")]
        else:
            self.assertEqual("run.json" in files, "MANIFEST.sha256" in files)
            names = [line[66:] for line in files.get("MANIFEST.sha256", b"").decode().splitlines()]
        digests = files.get("MANIFEST.sha256", b"") + files.get("resume/digests.sha256", b"")
        for name in names:
            self.assertIn(f"{hashlib.sha256(files[name]).hexdigest()}  {name}\n".encode(), digests)

    def recover(self, tree, command, patterns):
        """Does what a user would: resumes, or begins again if there is nothing to resume."""
        make_device(tree)
        has_run = {"resume/plan.json", "run.json"} & get_run(tree).keys()
        run(f"cd device && {'tile-universe run --resume new/run' if has_run else command}")
        check_same(Path("whole"), Path("device/new/run"), patterns)
        run("cd device/new/run && sha256sum --check MANIFEST.sha256 && test ! -e resume")

    def try_command(self, before, command, patterns=()):
        device = make_device(before)
        status, trees = device.run(command)
        self.assertEqual(status, 0)
        self.assertEqual(flatten(device.cut()), flatten(read_tree(device.root)))
        for tree in trees:
            self.inspect(get_run(tree))
        for tree in random.Random(0).sample(trees, min(TREES, len(trees))):
            self.recover(tree, command, patterns)
        return trees

    def test_a_new_run(self):
        trees = self.try_command({}, START)
        # Each checkpoint is safe by itself, and not only at the end.
        self.assertEqual({len(list_checkpoints(get_run(x))) for x in trees}, {0, 1, 2, 3, 4})

    def test_a_resume_in_place(self):
        command = "tile-universe run --resume new/run/checkpoints/ckpt_000002.npz --sweeps 3"
        self.try_command({"new": {"run": self.whole}}, command, ["*/*", "*.np?", "*.md"])

    def test_a_resume_into_a_new_directory(self):
        command = "tile-universe run --resume old/checkpoints/ckpt_000004.npz --sweeps 1"
        self.try_command({"old": self.whole}, f"{command} --out new/run", ["*/*", "*.np?", "*.md"])

    def test_an_interruption_is_saved(self):
        device = make_device({})
        command = "tile-universe run --level 0 --sweeps 100000 --no-observers --out new/run"
        status, _ = device.run(command, interrupt_at="new/run/checkpoints/ckpt_000000.json")
        self.assertEqual(status, 1)
        self.assertEqual(flatten(device.cut()), flatten(read_tree(device.root)))

    def test_a_replay(self):
        device = make_device({"old": self.whole})
        status, _ = device.run("tile-universe replay old --sweeps 3:4 --out new/run")
        self.assertEqual(
            (status, device.cut()["new"]["run"]["records"]), (0, self.whole["records"])
        )


unittest.main()
