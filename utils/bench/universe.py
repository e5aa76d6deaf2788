#!/usr/bin/python3
"""Times tile-universe, and compares its data with the original program's.

  speed [NAME...]         cold runs against the original's time, memory and output
  loop                    the level-7 attempt loop on one thread, beside a plain C++ loop
  levels [LEVEL...]       time per attempt and bytes per carrier, at levels 5 to 9
  threads [LEVEL SWEEPS]  a whole run on one thread and on two (8 20)
  serial [LEVEL SWEEPS]   the share of a whole run in which only one thread has work (9 10)
  ranks [LEVEL SWEEPS]    the peak memory of one process, and of the largest of 3 ranks (9 2)
  verified [LEVEL SWEEPS] the time and memory of a run, and of verifying it (10 1)
  scaling                 CPU time and memory at a usual size and at ten times that
  compare [NAME...]       reference runs, judged by compare-run; by default all of them

`speed`, `compare` and the original's line of `loop` need ../shared, which holds its results.
"""

import argparse
import contextlib
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from harness import ROOT, SHARED, TOOLS, Usage, measure, measure_yardstick

OPH = SHARED / "oph"
SWEEPS_BY_LEVEL = {5: 300, 6: 80, 7: 20, 8: 5, 9: 2}
MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none"]
MPIRUN += ["--mca", "pml", "ob1", "--mca", "btl", "self,vader"]


@dataclass
class Bench:
    tool: str
    out: Path
    threads: int = 0
    ranks: int = 1

    def get_command(self, *arguments: str) -> list[str]:
        launcher = [*MPIRUN, "-n", str(self.ranks)] if self.ranks > 1 else []
        return [*launcher, self.tool, *arguments, f"--threads={self.threads}"]

    def start(self, flags: list[str]) -> list[str]:
        shutil.rmtree(self.out, ignore_errors=True)
        return self.get_command("run", *flags, "--out", str(self.out))

    def time_loop(self, flags: list[str]) -> float:
        """The nanoseconds of an attempt, with its cuts, identities and tapes."""
        output = subprocess.check_output(self.start(flags), text=True)
        return float(re.findall(r"([\d.]+) ns each", output)[0])

    def time_run(self, flags: list[str]) -> Usage:
        return measure(*self.start(flags))

    def count_megabytes(self) -> float:
        return sum(path.stat().st_size for path in self.out.rglob("*") if path.is_file()) / 1e6


def read_flags(name: str) -> list[str]:
    command = [str(OPH / "compare-run"), "--args", str(OPH / f"reference/{name}.json")]
    return shlex.split(subprocess.check_output(command, text=True))


def read_original(name: str) -> dict[str, float]:
    figures: dict[str, float] = json.loads((OPH / "peer.json").read_text())["runs"][name]
    return figures


def speed(bench: Bench, names: list[str]) -> bool:
    for name in names or ["l5-default", "l7-default"]:
        before = measure_yardstick() or 0
        usage = bench.time_run(read_flags(name))
        yardstick = (before + (measure_yardstick() or 0)) / 2
        original, output = read_original(name), bench.count_megabytes()
        print(
            f"{name}: {usage.seconds:.2f} s ({usage.cpu_seconds:.1f} CPU s), "
            f"yardstick {yardstick:.2f} s, "
            f"{original['wall_per_yardstick'] * yardstick / usage.seconds:.1f} times as fast; "
            f"memory {usage.megabytes:.0f} MB ({usage.megabytes / original['peak_mb']:.0%}); "
            f"output {output:.1f} MB ({output / original['output_mb']:.0%})"
        )
    return True


def loop(bench: Bench, _: list[str]) -> bool:
    level, sweeps = 7, SWEEPS_BY_LEVEL[7]
    subprocess.run(["ninja", "--quiet", "-C", ROOT / "build", "plain-loop"], check=True)
    plain = subprocess.check_output([TOOLS / "plain-loop", str(level), str(sweeps)]).split()
    before = measure_yardstick()
    generated = replace(bench, threads=1).time_loop([f"--level={level}", f"--sweeps={sweeps}"])
    after = measure_yardstick()
    print(f"generated loop: {generated:.1f} ns an attempt; plain C++ {float(plain[0]):.1f} ns")
    run = json.loads((bench.out / "run.json").read_text())
    if before and after:
        seconds = read_original("l7-default")["kernel_seconds_per_yardstick"] * (before + after) / 2
        original = 1e9 * seconds / (sweeps * run["geometry"]["seams"])
        print(f"original: {original:.0f} ns, {original / generated:.1f} times as long")
    return bool(int(plain[1]) == run["totals"]["V_final"])


def levels(bench: Bench, chosen: list[str]) -> bool:
    for level in map(int, chosen or SWEEPS_BY_LEVEL):
        sweeps, carriers = SWEEPS_BY_LEVEL[level], 20 * 4**level
        usage = bench.time_run([f"--level={level}", f"--sweeps={sweeps}"])
        print(
            f"level {level}, {sweeps} sweeps: {usage.seconds:.1f} s, "
            f"{1e9 * usage.cpu_seconds / (31.5 * carriers * sweeps):.0f} CPU ns an attempt; "
            f"memory {usage.megabytes:.0f} MB, {1e6 * usage.megabytes / carriers:.0f} bytes "
            f"a carrier; output {bench.count_megabytes():.0f} MB"
        )
    return True


def get_size(given: list[str], level: int, sweeps: int) -> list[str]:
    return [
        f"--{a}={b}"
        for a, b in zip(["level", "sweeps"], given or [str(level), str(sweeps)], strict=True)
    ]


def describe(usage: Usage) -> str:
    return f"{usage.seconds:.1f} s ({usage.cpu_seconds:.1f} CPU s), {usage.megabytes:,.0f} MB"


def threads(bench: Bench, size: list[str]) -> bool:
    one, two = (replace(bench, threads=n).time_run(get_size(size, 8, 20)) for n in (1, 2))
    print(f"one thread: {describe(one)}; two: {describe(two)}")
    print(f"{one.seconds / two.seconds:.2f} times as fast")
    return True


def read_status(folder: Path) -> list[str]:
    """The fields that the kernel gives of a process or a thread, from its state on."""
    return (folder / "stat").read_text().rpartition(")")[2].split()


def serial(bench: Bench, size: list[str]) -> bool:
    """Samples how many threads are runnable, and weighs each sample by CPU time. A thread that
    waits for a core is runnable too, so other work on the machine matters little."""
    command = replace(bench, threads=bench.threads or 2, ranks=1).start(get_size(size, 9, 10))
    alone = whole = 0.0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        folder = Path(f"/proc/{process.pid}")
        while process.poll() is None:
            with contextlib.suppress(FileNotFoundError, ProcessLookupError):
                states = [read_status(task)[0] for task in (folder / "task").iterdir()]
                now = sum(map(int, read_status(folder)[11:13])) / os.sysconf("SC_CLK_TCK")
                alone += (now - whole) * (states.count("R") <= 1)
                whole = now
            time.sleep(0.01)
    print(f"one thread was alone for {alone:.1f} of {whole:.1f} CPU s: {alone / whole:.1%}")
    for cores in (8, 16):
        print(f"projected for {cores} cores: {whole / (alone + (whole - alone) / cores):.1f} times")
    return process.returncode == 0


def ranks(bench: Bench, size: list[str]) -> bool:
    # The system reports the peak of the largest among a process and its children.
    one, three = (replace(bench, ranks=n).time_run(get_size(size, 9, 2)) for n in (1, 3))
    print(f"one process: {describe(one)}; 3 ranks: {describe(three)} in the largest")
    print(f"{three.megabytes / one.megabytes:.2f} of one process's memory")
    return True


def verified(bench: Bench, size: list[str]) -> bool:
    usage = bench.time_run(get_size(size, 10, 1))
    print(f"run: {describe(usage)}; output {bench.count_megabytes():,.0f} MB", flush=True)
    print(f"verify: {describe(measure(*bench.get_command('verify', str(bench.out))))}")
    return True


def write_law(bench: Bench, copies: int) -> Path:
    """The exact law, with copies of its layers that have their own fields and tallies."""
    law = subprocess.check_output([bench.tool, "law"], text=True)
    needed = "".join(re.findall(r"^(?!.*oph.(?:emit|depth)|  +twist =).*\n", law, re.M))
    needed = re.sub(r" in_cuts|oph.field @(?:\w+_events|watched|ticks).*", "", needed)
    needed = re.sub(r"oph.layer @(?:clocks|series|reports).*?\n}", "", needed, flags=re.S)
    for copy in range(1, copies):
        law += re.sub(r'(@\w+|tally "\w+)', rf"\1_{copy}", needed)
    (path := bench.out.with_name("law.mlir")).write_text(law)
    return path


def scaling(bench: Bench, _: list[str]) -> bool:
    def use_run(sweeps: int) -> dict[str, Usage]:
        flags = ["--level=3", f"--sweeps={sweeps}", f"--checkpoint-every={sweeps // 6}"]
        records = bench.out.with_name(f"records{sweeps}")
        return {
            "run": bench.time_run(flags),
            "verify": measure(bench.tool, "verify", bench.out),
            "replay": measure(
                bench.tool, "replay", bench.out, f"--sweeps=0:{sweeps // 10}", "--out", records
            ),
            "view": measure(bench.tool, "view", bench.out, "-o", bench.out.with_suffix(".html")),
        }

    def try_size(times: int) -> dict[str, Usage]:
        # A patch grows with the square of its radius.
        flags = {
            "sweeps, checkpoint every 50": ["--level=3", f"--sweeps={150 * times}"],
            "patches": ["--level=5", "--sweeps=20", f"--patch-radius={round(16 * times**0.5)}"],
            "law": ["--level=3", "--sweeps=150", f"--law={write_law(bench, times)}"],
        }
        usages = {f"sweeps, 7 checkpoints: {k}": usage for k, usage in use_run(150 * times).items()}
        return usages | {name: bench.time_run(flags[name]) for name in flags}

    usual, large = try_size(1), try_size(10)
    for name, (a, b) in {name: (usual[name], large[name]) for name in usual}.items():
        print(
            f"{name}: {a.cpu_seconds:.2f} -> {b.cpu_seconds:.2f} CPU s "
            f"({b.cpu_seconds / a.cpu_seconds:.1f} times), "
            f"{a.megabytes:.0f} -> {b.megabytes:.0f} MB"
        )
    return True


def compare(bench: Bench, names: list[str]) -> bool:
    failures = 0
    for name in names or sorted(path.stem for path in OPH.glob("reference/*.json")):
        bench.time_run(read_flags(name))
        judge = [OPH / "compare-run", OPH / f"reference/{name}.json", bench.out]
        failures += subprocess.run(judge, check=False).returncode
    return failures == 0


Topic = Callable[[Bench, list[str]], bool]


def run_topic(description: str, functions: Sequence[Topic], needs: dict[str, Path]) -> int:
    """Runs the function that the command line names. Some topics need a folder to exist."""
    topics = {function.__name__: function for function in functions}
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--tool", default=str(TOOLS / "tile-universe"))
    parser.add_argument("--threads", type=int, default=0, help="of each rank; one per core")
    parser.add_argument("--ranks", type=int, default=1, help="run under mpirun")
    parser.add_argument("topic", choices=topics)
    parser.add_argument("names", nargs="*")
    arguments = parser.parse_args()
    if (folder := needs.get(arguments.topic)) and not folder.is_dir():
        parser.error(f"{arguments.topic} needs {folder}")
    with tempfile.TemporaryDirectory() as work:
        bench = Bench(arguments.tool, Path(work, "run"), arguments.threads, arguments.ranks)
        return 0 if topics[arguments.topic](bench, arguments.names) else 1


def main() -> int:
    topics = speed, loop, levels, threads, serial, ranks, verified, scaling, compare
    return run_topic(__doc__, topics, {"speed": OPH, "compare": OPH})


if __name__ == "__main__":
    sys.exit(main())
