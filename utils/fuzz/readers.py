#!/usr/bin/python3
"""Fuzzes every reader under ASan and UBSan, and sorts what it finds.

Builds into build-asan/, and keeps each target's corpus and findings in build-asan/fuzz/.
"""

import argparse
import os
import re
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from seed_tools import ROOT
from seeds import write_seeds

TOOLS = ["random-cases", "tile-compile", "tile-opt", "tile-run", "tile-translate", "tile-universe"]
LIMITS = ["-timeout=60", "-rss_limit_mb=3072", "-malloc_limit_mb=1024"]
UPSTREAM = "upstream: "


def describe(report: str) -> str:
    """What went wrong, and the innermost place in our libraries that it passed through."""
    cause = re.search(
        r"Assertion .*|runtime error: .*|tile-fuzz: .*|terminate called .*"
        r"|(?<=ERROR: )\w+: [\w-]+( [a-z]+)?",
        report,
    )
    if not cause:
        return ""
    what = re.sub(r"(?<!\w)-?\d\w*", "N", cause[0])[:160]
    if place := re.search(r"#\d+ .* \S*?/((lib|include/tile)/[A-Z]\S*?:\d+)", report):
        return f"{place[1]}: {what}"
    # A stack with no frame of ours never left MLIR's own parser or printer.
    is_upstream = "libMLIR" in report and not what.startswith("tile-fuzz")
    return UPSTREAM * is_upstream + what


def sort_findings(command: list[str], folder: Path) -> dict[str, list[Path]]:
    """Runs each finding again, and removes those that no longer fail."""
    kinds = defaultdict(list)
    for path in sorted(folder.iterdir(), key=lambda path: path.stat().st_size):
        result = subprocess.run([*command, path], capture_output=True, check=False)
        if result.returncode == 0:
            path.unlink()
        else:
            kinds[describe(result.stderr.decode(errors="replace")) or "unknown"].append(path)
    return kinds


def get_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def fuzz(command: list[str], seeds: Path, work: Path, seconds: int, jobs: int) -> str:
    """Goes on past crashes for a time, and returns the figures."""
    start, end = get_cpu_seconds(), time.monotonic() + seconds
    command = [*command, "-mutate_depth=3", "-entropic_scale_per_exec_time=1", "-print_funcs=0"]
    command += [f"-artifact_prefix={work}/findings/", str(work / "corpus"), str(seeds)]
    # Only forking outlasts a crash, but each of its many processes starts cold.
    forking = [f"-fork={jobs}", "-keep_seed=1", "-ignore_crashes=1"]
    modes = [[], forking] if jobs == 1 else [forking]
    # A finding gets its stacks when it is sorted.
    options = f"{os.environ['ASAN_OPTIONS']}:malloc_context_size=2:quarantine_size_mb=32"
    executions = edges = 0
    for number, mode in enumerate(modes):
        if (left := int(end - time.monotonic())) <= 0:
            break
        with (work / f"log{number}").open("w+", errors="replace") as log:
            subprocess.run(
                [*command, *mode, f"-max_total_time={left}"],
                stderr=log,
                env=os.environ | {"ASAN_OPTIONS": options},
                check=False,
            )
            log.seek(0)
            progress = re.findall(r"^#(\d+)\b.*?cov: (\d+)", log.read(), flags=re.MULTILINE)
        if progress:
            executions += int(progress[-1][0])
            edges = max(edges, int(progress[-1][1]))
    if executions == 0:
        sys.exit(f"libFuzzer ran nothing; see the logs in {work}")
    return f"{executions:,} executions, {edges:,} edges, {get_cpu_seconds() - start:.0f} CPU s"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", metavar="TARGET", help="by default, all")
    parser.add_argument(
        "--seconds", type=int, default=60, help="for each target (60); 0 only sorts the findings"
    )
    parser.add_argument("--jobs", type=int, default=1, help="processes at a time (1)")
    parser.add_argument("--tools", type=Path, metavar="DIR", help="use these, and build nothing")
    parser.add_argument("--work", type=Path, default=ROOT / "build-asan/fuzz", metavar="DIR")
    options = parser.parse_args()
    if not options.tools:
        subprocess.run(
            [ROOT / "utils/build", "--sanitize=address", "tile-fuzz", *TOOLS], check=True
        )
    tools = (options.tools or ROOT / "build-asan/bin").resolve()
    os.environ["PATH"] = f"{tools}:{os.environ['PATH']}"
    # See cmake/Sanitizers.cmake. Handling an abort gives an assertion a stack too.
    os.environ["ASAN_OPTIONS"] = "allow_user_poisoning=0:handle_abort=1"
    os.environ["UBSAN_OPTIONS"] = "print_stacktrace=1"

    seeds = options.work / "seeds"
    shutil.rmtree(seeds, ignore_errors=True)
    write_seeds(seeds)
    known = sorted(path.name for path in seeds.iterdir() if path.name != "fixtures")
    if not set(options.targets) <= set(known):
        parser.error(f"the targets are {', '.join(known)}")

    is_clean = True
    # A process that crashes leaves its files behind. In memory, flushing them costs nothing.
    with tempfile.TemporaryDirectory(dir="/dev/shm") as os.environ["TMPDIR"]:
        for target in options.targets or known:
            work = options.work / target
            for name in ("corpus", "findings"):
                (work / name).mkdir(parents=True, exist_ok=True)
            command = [f"{tools}/tile-fuzz", f"--target={target}", f"--fixtures={seeds}/fixtures"]
            command += LIMITS
            if options.seconds > 0:
                figures = fuzz(command, seeds / target, work, options.seconds, options.jobs)
                print(f"{target}: {figures}", flush=True)
            for kind, paths in sort_findings(command, work / "findings").items():
                print(f"  {len(paths)} of {kind}\n    {paths[0]}", flush=True)
                is_clean &= kind.startswith(UPSTREAM)
    return 0 if is_clean else 1


if __name__ == "__main__":
    sys.exit(main())
