"""Runs a package, and has an independent interpreter replay each kernel's longest call.

replay_calls.py CHECK-CALLS PACKAGE [tile-run flags]
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

checker, package, *flags = sys.argv[1:]
with tempfile.TemporaryDirectory() as directory:
    calls, report_path = Path(directory, "calls"), Path(directory, "report.json")
    files = ["--dump-calls", calls, "--report", report_path]
    subprocess.run(["tile-run", package, "--random-inputs", *files, *flags], check=True)
    report = json.loads(report_path.read_text())
    assert report["unmeasured_cycles"] == 0, report["unmeasured_cycles"]

    cases = [json.loads(path.read_text()) for path in calls.iterdir()]
    dumped = sorted((case["note"], case["cycles"]) for case in cases)
    assert dumped == [(kernel["name"], kernel["longest"]) for kernel in report["kernels"]], dumped
    subprocess.run([checker, calls], check=True)
