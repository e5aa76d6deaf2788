"""Outputs appear whole or not at all, wherever they are sent."""

import json
import os
import signal
import subprocess
import unittest
from pathlib import Path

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
