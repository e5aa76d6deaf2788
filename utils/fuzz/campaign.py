"""Tries a range of seeds, and counts their verdicts."""

import argparse
import functools
import os
import random
import re
import shlex
import subprocess
import sys
import tempfile
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

TOOLS = Path(__file__).resolve().parents[2] / "build" / "bin"
SECONDS_TO_HANG = 300
HARMLESS = ["agreed", "refused"]


@dataclass
class Verdict(Exception):
    kind: str
    reason: str = ""
    detail: str = ""


def get_reason(errors: str) -> str:
    """The first error, without its place, its names and its numbers."""
    found = re.search(r"error: (.*)|(Assertion .*)|(LLVM ERROR.*)", errors)
    line = found[found.lastindex or 0] if found else errors.strip().partition("\n")[0]
    return re.sub(r'"[^"]*"|-?\b\d[\w.+-]*', "_", line.partition(". ")[0])[:160]


class Trial(ABC):
    """One seed, whose files are in `folder`."""

    def __init__(self, seed: int, folder: Path, options: argparse.Namespace) -> None:
        self.seed, self.folder = seed, folder
        self.tools: Path = options.tools
        self.commands: list[str] = []
        self.random = random.Random(f"options {seed}")

    @abstractmethod
    def judge(self) -> Verdict:
        """Returns or raises the verdict."""

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def run(
        self, tool: str, *arguments: object, launcher: Sequence[str] = ()
    ) -> subprocess.CompletedProcess[str]:
        command = [*launcher, str(self.tools / tool), *map(str, arguments)]
        self.commands.append(shlex.join(command))
        try:
            process = subprocess.run(
                command, capture_output=True, text=True, timeout=SECONDS_TO_HANG
            )
        except subprocess.TimeoutExpired:
            raise Verdict("hung", tool) from None
        if process.returncode not in (0, 1):
            raise Verdict("crashed", f"{tool}: {get_reason(process.stderr)}", process.stderr)
        return process

    def must_run(self, tool: str, *arguments: object, launcher: Sequence[str] = ()) -> str:
        process = self.run(tool, *arguments, launcher=launcher)
        if process.returncode != 0:
            raise Verdict("wrong", f"{tool}: {get_reason(process.stderr)}", process.stderr)
        return process.stdout


def try_seed(
    kind: type[Trial], name: str, options: argparse.Namespace, seed: int
) -> tuple[str, str]:
    with tempfile.TemporaryDirectory() as temporary:
        folder = options.keep / str(seed) if options.keep else Path(temporary)
        folder.mkdir(parents=True, exist_ok=True)
        trial = kind(seed, folder, options)
        try:
            verdict = trial.judge()
        except Verdict as early:
            verdict = early
        (folder / "commands").write_text("".join(f"{line}\n" for line in trial.commands))
    if verdict.kind not in HARMLESS:
        detail = "".join(f"  {line[:200]}\n" for line in verdict.detail.splitlines()[:3])
        again = f"utils/fuzz/{name}.py --first {seed} --count 1 --keep DIR"
        print(f"seed {seed}: {verdict.kind}: {verdict.reason}\n{detail}  {again}", flush=True)
    return verdict.kind, verdict.reason


def make_parser(description: str, count: int) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--first", type=int, default=0, help="the first seed (0)")
    parser.add_argument("--count", type=int, default=count, help=f"how many seeds ({count})")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="one per core by default")
    parser.add_argument("--tools", type=Path, default=TOOLS, help="where the tools are")
    parser.add_argument("--keep", type=Path, help="leave each seed's files and commands in here")
    return parser


def run_campaign(kind: type[Trial], name: str, options: argparse.Namespace) -> None:
    """Runs the fuzzer utils/fuzz/`name`.py, and exits with 1 if a seed shows a fault."""
    seeds = range(options.first, options.first + options.count)
    with ProcessPoolExecutor(options.jobs) as pool:
        verdicts = list(pool.map(functools.partial(try_seed, kind, name, options), seeds))
    for (verdict, reason), count in sorted(Counter(verdicts).items()):
        print(f"{count:6} {verdict}: {reason}")
    faults = sum(verdict not in HARMLESS for verdict, _ in verdicts)
    agreed = sum(verdict == "agreed" for verdict, _ in verdicts)
    print(f"{len(verdicts)} {name}: {agreed} agreed, {faults} faults")
    sys.exit(faults > 0)
