#!/usr/bin/python3
"""Times matrices of dipoles, ensembles and starting files, and compares with the original program.

  speed              the matrix l3-timed on one thread, against the original's CPU time
  compare [NAME...]  reference matrices, judged by compare-dipoles; by default all of them
  sizes [NAME...]    each feature on a small and a large input, by command and from Python

`speed` and `compare` need ../shared, which holds the original's results. `sizes` needs the Python
package tilestack.
"""

import json
import shlex
import shutil
import subprocess
import sys
from dataclasses import replace
from typing import Any

import numpy as np
from harness import SHARED, Usage, measure, print_header, print_row
from universe import OPH, Bench, run_topic

DIPOLES = OPH / "dipoles"
JUDGE = OPH / "compare-dipoles"
TIMED = "l3-timed"

BARE = {"sweeps": 2, "cut_step": 0, "patch_radius": 0}
# The command, its options and the attempts that it makes for each seam.
SIZES: dict[str, tuple[str, dict[str, Any], int]] = {
    "dipoles-small": (
        "dipoles",
        {"level": 1, "separations": "1,2,4", "sweeps": 200, "frozen_sweeps": 200},
        20 * 200,
    ),
    "dipoles-large": (
        "dipoles",
        {"level": 6, "backgrounds": "1/3", "charges": "2", "separations": "16", "sweeps": 100},
        2 * 100,
    ),
    "ensemble-small": ("ensemble", {"level": 1, "sweeps": 20, "seeds": 2000}, 20 * 2000),
    "ensemble-large": ("ensemble", {"level": 6, "sweeps": 20, "seeds": 6}, 20 * 6),
    "loads-small": ("run", {"level": 2, "prep": "loads.npy", **BARE}, 2),
    "loads-large": ("run", {"level": 7, "prep": "loads.npy", **BARE}, 2),
}


def measure_yardstick_cpu() -> float:
    """The yardstick by the CPU clock, which other work on the machine disturbs far less."""
    script = f"time.perf_counter = time.process_time; runpy.run_path({str(SHARED / 'yardstick')!r})"
    return float(subprocess.check_output([sys.executable, "-c", f"import runpy, time; {script}"]))


def time_matrix(bench: Bench, name: str) -> Usage:
    flags = subprocess.check_output([JUDGE, "--args", DIPOLES / f"{name}.json"], text=True)
    shutil.rmtree(bench.out, ignore_errors=True)
    return measure(*bench.get_command("dipoles", *shlex.split(flags), "--out", str(bench.out)))


def judge(bench: Bench, name: str) -> bool:
    return subprocess.run([JUDGE, DIPOLES / f"{name}.json", bench.out], check=False).returncode == 0


def speed(bench: Bench, _: list[str]) -> bool:
    original = json.loads((DIPOLES / "peer.json").read_text())["runs"][TIMED]
    before = measure_yardstick_cpu()
    usage = time_matrix(replace(bench, threads=bench.threads or 1), TIMED)
    yardstick = (before + measure_yardstick_cpu()) / 2
    share = usage.cpu_seconds / (original["cpu_per_yardstick"] * yardstick)
    print(
        f"{TIMED}: {usage.cpu_seconds:.2f} CPU s ({usage.seconds:.2f} s), "
        f"{1e9 * usage.cpu_seconds / original['attempts']:.2f} ns an attempt; "
        f"yardstick {yardstick:.2f} CPU s; {share:.3f} of the original's CPU time; "
        f"memory {usage.megabytes:.0f} MB ({usage.megabytes / original['peak_mb']:.0%}); "
        f"output {bench.count_megabytes():.1f} MB"
    )
    return judge(bench, TIMED)


def compare(bench: Bench, names: list[str]) -> bool:
    failures = 0
    for name in names or sorted(path.stem for path in DIPOLES.glob("l*.json")):
        time_matrix(bench, name)
        failures += not judge(bench, name)
    return failures == 0


def sizes(bench: Bench, names: list[str]) -> bool:
    figures = ["Command, CPU s", "Python, CPU s", "ns an attempt", "Peak MB", "Output MB"]
    print_header(["Input"], figures)
    for name in names or SIZES:
        command, options, sweeps = SIZES[name]
        carriers = 20 * 4 ** options["level"]
        if "prep" in options:
            options = options | {"prep": str(bench.out.with_name(options["prep"]))}
            np.save(options["prep"], np.random.default_rng(0).integers(0, 6, (carriers, 12)))
        flags = [f"--{key.replace('_', '-')}={value}" for key, value in options.items()]
        shutil.rmtree(bench.out, ignore_errors=True)
        tool = measure(*bench.get_command(command, *flags, "--out", str(bench.out)))
        shutil.rmtree(bench.out)
        call = f"universe.{command}({str(bench.out)!r}, **{options})"
        python = measure(sys.executable, "-c", f"from tilestack import universe; {call}")
        print_row(
            name,
            f"{tool.cpu_seconds:.2f}",
            f"{python.cpu_seconds:.2f}",
            f"{1e9 * tool.cpu_seconds / (31.5 * carriers * sweeps):.1f}",
            round(tool.megabytes),
            f"{bench.count_megabytes():.1f}",
        )
    return True


def main() -> int:
    return run_topic(__doc__, (speed, compare, sizes), {"speed": DIPOLES, "compare": DIPOLES})


if __name__ == "__main__":
    sys.exit(main())
