"""What a tool has reported as written outlasts a power cut, and nothing is left half written.

TREES sets how many of a universe's possible trees are resumed; the others are only inspected.
"""

import hashlib
import json
import os
import random
import re
import shutil
import unittest
from pathlib import Path

import numpy as np
from device import Device, read_tree, write_tree
from fixture import COMPILE, RUN, prepare, run
from run_files import check_same

TREES = int(os.environ.get("TREES", 4))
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
    return {name for name in files if re.fullmatch(r"\w+/ckpt_\d+\.json", name)}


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
            self.assertTrue("run.json" not in files or "MANIFEST.sha256" in files)
            names = [line[66:] for line in files.get("MANIFEST.sha256", b"").decode().splitlines()]
        digests = files.get("MANIFEST.sha256", b"") + files.get("resume/digests.sha256", b"")
        for name in names:
            self.assertIn(f"{hashlib.sha256(files[name]).hexdigest()}  {name}\n".encode(), digests)

    def recover(self, tree, command, resume_flags):
        """Does what a user would: resumes, or begins again if there is nothing to resume."""
        make_device(tree)
        if {"resume/plan.json", "MANIFEST.sha256"} & get_run(tree).keys():
            command = f"tile-universe {command.split()[1]} --resume new/run {resume_flags}"
        run(f"cd device && {command}")
        run("cd device/new/run && sha256sum --check MANIFEST.sha256 && test ! -e resume")

    def try_command(self, before, command, patterns=(), shims=(), resume_flags=""):
        device = make_device(before)
        status, trees = device.run(command, shims=shims)
        self.assertEqual(status, 0)
        self.assertEqual(flatten(device.cut()), flatten(read_tree(device.root)))
        for tree in trees:
            self.inspect(get_run(tree))
        shutil.rmtree("uncut", ignore_errors=True)
        Path("device/new/run").rename("uncut")
        for tree in random.Random(0).sample(trees, min(TREES, len(trees))):
            self.recover(tree, command, resume_flags)
            check_same(Path("uncut"), Path("device/new/run"), patterns)
        return trees

    def test_a_new_run(self):
        trees = self.try_command({}, START)
        # Each checkpoint is safe by itself, and not only at the end.
        self.assertEqual({len(list_checkpoints(get_run(x))) for x in trees}, {0, 1, 2, 3, 4})

    def test_where_unfinished_files_have_names(self):
        trees = self.try_command({}, START, shims=["name_every_file.so"])
        folders = {Path(x).parent for tree in trees for x in get_run(tree) if "unfinished-" in x}
        self.assertEqual(folders, {Path("resume/partial")})

    def test_a_resume_in_place(self):
        command = "tile-universe run --resume new/run/checkpoints/ckpt_000002.npz --sweeps 3"
        self.try_command({"new": {"run": self.whole}}, command, ["*/*", "*.np?", "*.md"])

    def test_a_resume_into_a_new_directory(self):
        command = "tile-universe run --resume old/checkpoints/ckpt_000004.npz --sweeps 1"
        self.try_command({"old": self.whole}, f"{command} --out new/run", ["*/*", "*.np?", "*.md"])

    def test_a_given_start(self):
        np.save("loads.npy", np.arange(240) % 6)
        self.try_command({"loads.npy": Path("loads.npy").read_bytes()}, f"{START} --prep loads.npy")

    def test_a_matrix(self):
        flags = "--level 0 --backgrounds 1/3 --charges 2 --separations 1 --radii 1 --sweeps 10"
        self.try_command({}, f"tile-universe dipoles {flags} --out new/run")

    def test_an_ensemble_that_keeps_its_runs(self):
        flags = "--level 0 --sweeps 1 --cut-step 0 --no-observers --seeds 2 --keep-runs"
        self.try_command({}, f"tile-universe ensemble {flags} --out new/run")

    def test_an_ensemble_that_grows(self):
        run("tile-universe ensemble --level 0 --sweeps 2 --seeds 2 --out few")
        before = {"new": {"run": read_tree(Path("few"))}}
        command = "tile-universe ensemble --resume new/run --seeds 4"
        self.try_command(before, command, resume_flags="--seeds 4")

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


class Ensembles(unittest.TestCase):
    START = "tile-universe ensemble --level 0 --sweeps 2 --seeds 2 --threads 1 --out new/run"

    def test_any_cut_can_be_finished(self):
        device = make_device({})
        status, trees = device.run(self.START)
        whole = get_run(device.cut())
        self.assertEqual((status, whole), (0, get_run(read_tree(device.root))))
        for tree in random.Random(0).sample(trees, min(TREES, len(trees))):
            make_device(tree)
            has_begun = {"resume/plan.json", "MANIFEST.sha256"} & get_run(tree).keys()
            command = "tile-universe ensemble --resume new/run" if has_begun else self.START
            run(f"cd device && {command} && cd new/run && sha256sum --check MANIFEST.sha256")
            files = get_run(read_tree(Path("device")))
            self.assertEqual((files.keys(), files["table.csv"]), (whole.keys(), whole["table.csv"]))


unittest.main()
