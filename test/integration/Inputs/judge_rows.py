"""judge_rows.py CHECKER DIRECTORY MODEL [FLAG ...]

Has an independent checker judge the rows of a build against its transfers, and
compares the horizons and iterations that it finds with the simulator's report.
"""

import json
import re
import subprocess
import sys
from pathlib import Path

checker, directory, *build = sys.argv[1:]
Path(directory).mkdir(parents=True, exist_ok=True)


def run(*command):
    return subprocess.run(
        command, cwd=directory, check=True, stdout=subprocess.PIPE, text=True
    ).stdout


for kind in ("package", "exchange-json", "rows-json"):
    run("tile-compile", *build, f"--emit={kind}", "-o", kind)
run("tile-run", "package", "--timing-only", "--report", "report.json")
phases = json.loads(Path(directory, "report.json").read_text())["phases"]

verdict = run(sys.executable, checker, "exchange-json", "rows-json")
print(verdict)
judged = re.findall(r" ok horizon=(\d+) .* patched_words=0 iterations=(\d+)", verdict)
assert [int(horizon) for horizon, _ in judged] == [phase["horizon"] for phase in phases]
# A phase whose sources all stay put looks like one iteration to the checker.
assert all(
    int(count) in (1, phase["executions"]) for (_, count), phase in zip(judged, phases, strict=True)
)
