"""Outputs appear whole or not at all, wherever they are sent."""

import contextlib
import json
import os
import signal
import subprocess
import time
import unittest
from pathlib import Path

import numpy as np
from device import read_tree
from fixture import COMPILE, RUN, prepare, refuse, run, write

RESULTS = f"{RUN} --weights w.npz"
REPORT = "tile-run package --timing-only --report"


def setUpModule():
    prepare()
    run(f"{COMPILE} model.mlir --emit=c600 -o c600.mlir")


def list_unfinished():
    return list(Path().glob("unfinished-*.tmp"))


class FullDisk(unittest.TestCase):
    def test_every_output_keeps_the_previous_file(self):
        for command in [
            *(
                f"{COMPILE} model.mlir --emit={kind} -o out"
                for kind in ("package", "mid", "exchange", "c600", "exchange-json", "rows-json")
            ),
            f"{COMPILE} model.mlir -o /dev/null --report out",
            f"{COMPILE} model.mlir -o /dev/null --save-plan out",
            "tile-compile problem.json --emit=rows-json -o out.gz",
            "tile-compile problem.json --emit=rows-json -o /dev/null --report out",
            *(f"{RESULTS} {flag} out" for flag in ("--output", "--report", "--dump-memory")),
            *(f"{RESULTS} --profile out.{kind}" for kind in ("html", "capnp", "json")),
            "tile-opt model.mlir -o out",
            "tile-translate c600.mlir --c600-to-package -o out",
        ]:
            output = write(command.split()[-1], "previous")
            refuse(command, f"{output}: File too large", FSIZE=10)
            self.assertEqual(Path(output).read_text(), "previous")
            Path(output).unlink()
            self.assertEqual(list_unfinished(), [])

    def test_standard_output(self):
        for command in ["tile-opt model.mlir", "tile-run package --describe", f"{REPORT} -"]:
            refuse(f"{command} > /dev/full", "standard output: No space left")

    def test_a_failed_pass_keeps_the_previous_file(self):
        write("out", "previous")
        refuse("tile-opt model.mlir --convert-linalg-to-mid=entry=absent -o out", "absent")
        refuse("tile-translate model.mlir --package-to-c600 -o out", "package")
        self.assertEqual(Path("out").read_text(), "previous")


# Each is followed by an output. The input is missing, so only a check before the work can be heard.
WRITERS = [
    *(f"tile-compile absent -o fine {flag}" for flag in ("--report", "--save-plan")),
    "tile-compile absent -o",
    *(f"tile-run absent {flag}" for flag in ("--output", "--report", "--dump-memory", "--profile")),
    "tile-translate absent --c600-to-package -o",
    "tile-universe view absent -o",
]
FOLDER_WRITERS = [
    "tile-run absent --dump-calls",
    "tile-run absent --write-host-files",
    # No machine has room for this one, which is found before its mesh is made.
    "tile-universe run --level 10 --sweeps 90000 --records 0:90000 --out",
]
# Root may write anywhere, unless it gives that up.
AS_USER = "setpriv --bounding-set=-dac_override " if os.geteuid() == 0 else ""


class BeforeTheWork(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        Path("locked").mkdir(mode=0o555)
        Path("taken.html").mkdir()
        Path(write("kept.html", "")).chmod(0o444)

    def test_files(self):
        for command in WRITERS:
            for output, cause in {
                "missing/out.html": "No such file or directory",
                "locked/out.html": "Permission denied",
                "kept.html": "Permission denied",
                "taken.html": "Is a directory",
                "x.npy/out.html": "Not a directory",
                "n" * 256 + ".html": "File name too long",
            }.items():
                refuse(f"{AS_USER}{command} {output}", f"{output}: {cause}")
        refuse("tile-run absent --report /dev/fd/9", "/dev/fd/9: No such file")

    def test_folders(self):
        for command in FOLDER_WRITERS:
            refuse(f"{AS_USER}{command} locked/new/out", "locked/new/out: Permission denied")
            refuse(f"{command} x.npy/out", "x.npy: not a folder")
        refuse("tile-run absent --dump-calls new/calls --report new", "'new' is named for two")


class Together(unittest.TestCase):
    def check_leaves_all(self, command, message, **limits):
        before = read_tree(Path("group"))
        refuse(command, message, **limits)
        self.assertEqual(read_tree(Path("group")), before)

    @classmethod
    def setUpClass(cls):
        Path("group").mkdir()
        write("group/old", "previous")

    def test_a_later_output_fails(self):
        for command in [
            f"{COMPILE} model.mlir --save-plan group/old --report group/new -o /dev/full",
            "tile-compile problem.json --emit=rows-json --report group/old -o /dev/full",
            f"{RESULTS} --output group/old --profile group/new.html --report /dev/full",
            f"{RESULTS} --output group/old --dump-calls group/new/calls --report /dev/full",
            f"{RESULTS} --write-host-files group/new/files > /dev/full",
        ]:
            self.check_leaves_all(command, "No space left")
        command = f"{RESULTS} --output group/old --dump-memory group/new"
        self.check_leaves_all(command, "group/new: File too large", FSIZE=100_000)

    def test_nobody_reads_the_summary(self):
        """As with `| head`, the reader has gone when the summary ends."""
        gone = "exec > >(:); wait $!;"
        for command in f"{RESULTS} --output", f"{COMPILE} model.mlir -o":
            run(f"{command} heard")
            write("unheard", "previous")
            run(f"{gone} {command} unheard")
            self.assertEqual(Path("unheard").read_bytes(), Path("heard").read_bytes())
        # An output is not whole without its reader.
        run(f"{gone} {RESULTS} --output group/new --report -", status=-signal.SIGPIPE)
        self.assertFalse(Path("group/new").exists())

    def test_a_name_is_taken_meanwhile(self):
        """The tool has written all its files, and is held up by a pipe."""
        os.mkfifo("gate")
        files = "--profile group/new.json --output group/old --dump-calls group/calls"
        Path("group/calls").mkdir()
        run(f"{RESULTS} --dump-calls named")
        last = Path("group/calls", max(Path("named").iterdir()).name)
        before = read_tree(Path("group"))
        command = f"exec {RESULTS} {files} --report gate"
        with subprocess.Popen(
            ["bash", "-c", f"{command} > /dev/null"], stderr=subprocess.PIPE
        ) as process:
            count = len(list(Path("named").iterdir())) + 2
            while count_unnamed(process) < count:
                self.assertIsNone(process.poll())
                time.sleep(0.01)
            last.mkdir()
            Path("gate").read_bytes()
            self.assertIn(b"Is a directory", process.stderr.read())
        self.assertEqual(process.returncode, 1)
        last.rmdir()
        self.assertEqual(read_tree(Path("group")), before)

    def test_more_outputs_than_descriptors(self):
        count, kind = 300, "tensor<2xf32>"
        kinds, values = ", ".join([kind] * count), ", ".join(["%x"] * count)
        write("many.mlir", f"func.func @f(%x: {kind}) -> ({kinds}) {{ return {values} : {kinds} }}")
        run(f"{COMPILE} many.mlir -o many")
        np.save("pair.npy", np.float32([1, 2]))
        command = "tile-run many --input pair.npy --output {}/y{{1..300}}.npy"
        self.check_leaves_all(command.format("group") + " --report /dev/full", "No space left")
        Path("all").mkdir()
        run(command.format("all"), NOFILE=200)
        self.assertEqual([np.load(x).tolist() for x in Path("all").iterdir()], [[1, 2]] * count)


def count_unnamed(process):
    """The files that a tool holds open in the folder `group`."""
    count = 0
    for descriptor in Path(f"/proc/{process.pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            count += descriptor.readlink().is_relative_to(Path("group").resolve())
    return count


class Kill(unittest.TestCase):
    def interrupt(self, number):
        """Signals tile-opt while it has its output open, and is stuck printing to a full pipe."""
        write("out", "previous")
        write("many.mlir", "".join(f"func.func private @f{i}()\n" for i in range(10_000)))
        command = ["tile-opt", "many.mlir", "--cse", "--mlir-print-ir-before-all", "-o", "out"]
        with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
            process.stderr.read(1)
            descriptors = Path(f"/proc/{process.pid}/fd").iterdir()
            self.assertIn(Path.cwd(), [x.readlink().parent for x in descriptors])
            process.send_signal(number)
            self.assertEqual(process.wait(), -number)
        self.assertEqual(Path("out").read_text(), "previous")

    def test_no_signal_leaves_a_file(self):
        for number in signal.SIGTERM, signal.SIGKILL:
            self.interrupt(number)
            self.assertEqual(list_unfinished(), [])


class Destinations(unittest.TestCase):
    def setUp(self):
        self.report = run(f"{REPORT} -").stdout
        self.assertIn("cycles", json.loads(self.report))

    def test_a_link_stays_and_its_target_is_written(self):
        Path("store").mkdir()
        Path("store/hop").symlink_to("target")
        Path("link").symlink_to("store/hop")
        for _ in ("dangling", "existing"):
            run(f"{REPORT} link")
            self.assertEqual(os.readlink("link"), "store/hop")
            self.assertEqual(Path("store/target").read_bytes(), self.report)
        refuse(f"{RESULTS} --report link --dump-memory store/target", "named for two outputs")
        Path("loop").symlink_to("loop")
        refuse(f"{REPORT} loop", "loop: Too many levels of symbolic links")

    def test_permissions_stay(self):
        Path(write("private", "")).chmod(0o600)
        run(f"{REPORT} private")
        self.assertEqual(Path("private").stat().st_mode & 0o777, 0o600)

    def test_the_longest_name(self):
        run(f"{REPORT} {'n' * 255}")
        self.assertEqual(Path("n" * 255).read_bytes(), self.report)

    def test_descriptors_are_appended_to(self):
        write("log", "start\n")
        run(f"{REPORT} /dev/stdout >> log && {REPORT} /dev/fd/3 3>> log")
        self.assertEqual(Path("log").read_bytes(), b"start\n" + 2 * self.report)

    def test_a_pipe_stays_a_pipe(self):
        os.mkfifo("pipe")
        self.assertEqual(run(f"cat pipe & {REPORT} pipe > /dev/null; wait").stdout, self.report)
        self.assertTrue(Path("pipe").is_fifo())

    def test_a_folder_is_refused(self):
        Path("folder").mkdir()
        for command in [REPORT, "tile-opt model.mlir -o"]:
            refuse(f"{command} folder", "folder: Is a directory")

    def test_no_input_is_overwritten(self):
        Path("alias").symlink_to("w.npz")
        for command in [
            f"{RESULTS} --output alias",
            f"{RESULTS} --output ./x.npy",
            "tile-run - --timing-only --report package < package",
            f"{COMPILE} model.mlir --plan plan.json -o plan.json",
            "tile-translate package --package-to-c600 -o package",
        ]:
            refuse(command, "is an input, and would be overwritten")

    def test_tile_opt_works_in_place(self):
        # Large enough to be mapped, and not read.
        write("own.mlir", Path("model.mlir").read_text() + "// padding\n" * 10_000)
        run("tile-opt own.mlir -o own.mlir")
        self.assertEqual(Path("own.mlir").read_bytes(), run("tile-opt model.mlir").stdout)


unittest.main()
