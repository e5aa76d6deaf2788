#!/usr/bin/python3
"""Runs random universes, and compares each with a plain interpreter and across interruptions.

A seed fixes the law, the options, the signals, and each command's threads, ranks, regions and
windows, but not the instant at which a signal lands.
The exit status is 1 if any seed shows a fault.
"""

import argparse
import contextlib
import dataclasses
import functools
import json
import os
import random
import re
import shlex
import signal
import subprocess
import tempfile
import time
from pathlib import Path

from campaign import SECONDS_TO_HANG, Trial, Verdict, get_reason, make_parser, run_campaign
from oph_interpreter import Law, Mesh
from plain_universe import COSTS, Config, PlainUniverse, read_mesh
from random_law import edit_law, sabotage
from run_files import Difference, check_against, check_records, check_same, check_whole

IGNORED_FLAGS = ["--slots=2", "--backend=layers", "--chunk=7", "--fast-rng"]
MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none"]
MPIRUN += ["--mca", "pml", "ob1", "--mca", "btl", "self,vader"]
# Open MPI never frees all that it takes as it starts.
MPIRUN += ["-x", "LSAN_OPTIONS=detect_leaks=0"]
# By level.
MOST_SWEEPS = [40, 24, 10, 5, 2]


def pick_config(rng: random.Random) -> Config:
    level = rng.choices(range(5), [40, 35, 17, 7, 1])[0]
    sweeps = rng.randint(0, MOST_SWEEPS[level])
    seed = rng.getrandbits(rng.choice([3, 32, 64, 128]))
    starts = [rng.randint(0, sweeps) for _ in range(rng.randint(1, 3))]
    choices: dict[str, list[object]] = {
        "schedule": [rng.randint(-9, 9), -909100, rng.getrandbits(62)],
        "prep": [f"canonical:{rng.randint(0, 8)}/8:{rng.choice([seed, -seed])}"],
        "cost": [*COSTS],
        "kappa": [0, 1, 2, 3, 8, 20, -4, 2**31 - 1],
        "track_intra": [False],
        "cut_ratio": [0, 1, 1.1, 2, 2.5, 1000],
        "full_cut_level": [-1, 0, 1, 2],
        "records": ["all", "none", *[",".join(f"{s}:{s + rng.randint(0, 3)}" for s in starts)] * 2],
        "series_every": [1, 2, 3, 7],
        "twists": [True],
    }
    config = Config(level, sweeps, patch_radius=rng.choice([0, 1, 2, 5, 16]))
    for name, values in choices.items():
        if rng.random() < 0.4:
            setattr(config, name, rng.choice(values))
    config.track, config.register = (rng.random() < 0.85 for _ in range(2))
    config.observers = rng.random() < 0.5
    config.cut_step = rng.choice([0, 1 if sweeps < 8 else 13, 7, 20, 64, 64, 1000])
    config.checkpoint_every = rng.choice([0, 1 if sweeps < 8 else 4, 3, 7, 50])
    if config.twists and rng.random() < 0.6:
        config.offsets = f"iid:{seed}"
    return config


def get_flags(rng: random.Random, config: Config) -> list[str]:
    flags, defaults = [], dataclasses.asdict(Config(level=-1))
    for name, value in dataclasses.asdict(config).items():
        flag = name.replace("_", "-")
        if value != defaults[name]:
            flags.append(
                {"True": f"--{flag}", "False": f"--no-{flag}"}.get(str(value), f"--{flag}={value}")
            )
    if config.track_intra and rng.random() < 0.2:
        flags.append("--track-intra")
    return flags + [flag for flag in IGNORED_FLAGS if rng.random() < 0.05]


@functools.cache
def get_mesh(tools: Path, level: int) -> tuple[Mesh, list[int]]:
    """The mesh and the observers, which tests compare with the original program's."""
    with tempfile.TemporaryDirectory() as folder:
        flags = [f"--level={level}", "--sweeps=0", "--patch-radius=0", f"--out={folder}"]
        subprocess.run([tools / "tile-universe", "run", *flags], check=True, capture_output=True)
        observers = json.loads(Path(folder, "run.json").read_text())["observers"]
        return read_mesh(Path(folder)), [observer["carrier"] for observer in observers]


class UniverseTrial(Trial):
    def __init__(self, seed: int, folder: Path, options: argparse.Namespace) -> None:
        super().__init__(seed, folder, options)
        rng = self.random
        self.config = pick_config(rng)
        if options.law:
            self.config.twists = "oph.field @charge" in options.law.read_text()
            self.config.offsets *= self.config.twists
        self.flags = get_flags(rng, self.config)
        self.whole, self.law = folder / "whole", folder / "law.mlir"
        self.is_edited = self.chance(0.6) or bool(options.law)
        if options.law:
            text = options.law.read_text()
        else:
            text = self.must_run("tile-universe", "law", *["--twists"] * self.config.twists)
            text = edit_law(rng, text) if self.is_edited else text
        self.law.write_text(text)
        if options.sabotage:
            (folder / "sabotaged.mlir").write_text(sabotage(random.Random(seed), text))
            self.flags.append(f"--law={folder / 'sabotaged.mlir'}")
        elif self.is_edited:
            self.flags.append(f"--law={self.law}")

    def pick_threads(self) -> str:
        return f"--threads={self.random.choice([1, 1, 2, 3, 8])}"

    def pick_launcher(self, may_spread: bool = True) -> list[str]:
        """Divides the work far more finely than a run of this size would by itself."""
        rng, launcher = self.random, ["env"]
        carriers = 20 * 4**self.config.level
        if self.chance(0.8):
            launcher.append(f"TILE_UNIVERSE_REGION={round(carriers ** rng.random())}")
        if self.chance(0.8):
            launcher.append(f"TILE_UNIVERSE_WINDOW={round(carriers * 2 ** rng.uniform(-2, 5))}")
        if may_spread and self.chance(0.25):
            launcher += [*MPIRUN, "-n", str(rng.choice([2, 3, 3, 5]))]
        return launcher

    def must_run_shared(self, *arguments: object) -> None:
        threads = self.pick_threads()
        self.must_run("tile-universe", *arguments, threads, launcher=self.pick_launcher())

    def interrupt(self, arguments: list[str], out: Path) -> None:
        """Stops a run by a signal at a random moment, or by a limit on the size of files. Of
        several ranks, one is killed."""
        rng = self.random
        stop = rng.choice([signal.SIGINT, signal.SIGTERM, signal.SIGKILL, signal.SIGKILL, None])
        command = self.pick_launcher(may_spread=stop == signal.SIGKILL)
        has_ranks, victim = "mpirun" in command, rng.randrange(30)
        command += [str(self.tools / "tile-universe"), *arguments, self.pick_threads()]
        seconds = json.loads((self.whole / "run.json").read_text())["runtime_seconds"]
        delay, waits_for_plan = seconds * rng.random() ** 2, self.chance(0.9) or has_ranks
        if stop is None:
            command[:0] = ["prlimit", f"--fsize={int(2 ** rng.uniform(12, 18))}"]
        self.commands.append(f"{shlex.join(command)}  # {stop and stop.name} after {delay:.3f} s")
        # The plan is written, or written again, once the law is compiled.
        plan = out / "resume/plan.json"
        earlier = get_inode(plan)
        pipe = subprocess.PIPE
        with subprocess.Popen(command, stdout=pipe, stderr=pipe, text=True) as process:
            while stop and waits_for_plan and process.poll() is None and get_inode(plan) == earlier:
                time.sleep(0.002)
            if stop:
                time.sleep(delay)
                if has_ranks:
                    kill_rank(process.pid, victim)
                else:
                    process.send_signal(stop)
            try:
                errors = process.communicate(timeout=SECONDS_TO_HANG)[1]
            except subprocess.TimeoutExpired:
                process.kill()
                raise Verdict("hung", "tile-universe") from None
        cause = "Killed" if has_ranks else "interrupted and saved" if stop else "File too large"
        if process.returncode not in (0, -(stop or 0)) and cause not in errors:
            raise Verdict("wrong", f"when interrupted: {get_reason(errors)}", errors)
        check_whole(out)

    def check_interruptions(self) -> int:
        """Returns how many stops left the run unfinished."""
        out, unfinished = self.folder / "stopped", 0

        def go_on() -> list[str]:
            has_begun = (out / "resume/plan.json").exists() or (out / "run.json").exists()
            flags = [f"--resume={out}"] if has_begun else [*self.flags, f"--out={out}"]
            return ["run", *flags]

        for _ in range(self.random.choice([1, 1, 2, 3])):
            self.interrupt(go_on(), out)
            unfinished += (out / "resume").exists()
        self.must_run_shared(*go_on())
        check_same(self.whole, out)
        return unfinished

    def check_branch(self, plain: PlainUniverse) -> None:
        """A run that ends early and goes on, or goes on from a checkpoint, ends up the same."""
        out, sweeps = self.folder / "branch", self.config.sweeps
        if self.chance(0.5):
            first = self.random.randint(0, sweeps)
            flags = [flag for flag in self.flags if not flag.startswith("--sweeps")]
            self.must_run_shared("run", *flags, f"--sweeps={first}", "--out", out)
            source = out
        else:
            source = self.random.choice(sorted(self.whole.glob("checkpoints/ckpt_*.npz")))
            first = int(source.stem.removeprefix("ckpt_"))
        self.must_run_shared(
            "run", f"--resume={source}", f"--sweeps={sweeps - first}", "--out", out
        )
        check_against(out, plain)

    def check_replay(self, plain: PlainUniverse) -> None:
        begin = self.random.randrange(self.config.sweeps)
        end, out = self.random.randint(begin + 1, self.config.sweeps), self.folder / "replayed"
        self.must_run_shared("replay", self.whole, f"--sweeps={begin}:{end}", f"--out={out}")
        check_records(out, plain, range(begin, end))

    def compare(self) -> Verdict:
        law = Law(self.must_run("tile-opt", self.law, "--mlir-print-op-generic"))
        plain = PlainUniverse(self.config, law, *get_mesh(self.tools, self.config.level))
        flags = [*self.flags, f"--out={self.whole}", self.pick_threads()]
        process = self.run("tile-universe", "run", *flags, launcher=self.pick_launcher())
        if plain.failed_sweep is not None:
            if f"the law failed in sweep {plain.failed_sweep}:" in process.stderr:
                return Verdict("agreed", "the law fails")
            return Verdict("wrong", "the law should fail", process.stderr)
        if process.returncode != 0:
            return Verdict("wrongly refused", get_reason(process.stderr), process.stderr)
        check_against(self.whole, plain)

        unfinished = self.check_interruptions()
        self.must_run_shared("verify", self.whole)
        if self.config.sweeps and self.chance(0.3):
            self.check_replay(plain)
        if self.chance(0.2):
            self.check_branch(plain)
        if self.chance(0.2):
            self.must_run("tile-universe", "view", self.whole, "-o", self.folder / "page.html")
        kind = "an edited law" if self.is_edited else "a shipped law"
        return Verdict("agreed", f"{kind}, {'resumed' if unfinished else 'never left unfinished'}")

    def judge(self) -> Verdict:
        try:
            return self.compare()
        except Difference as difference:
            name, *details = difference.args
            return Verdict("wrong", re.sub(r"\d+", "N", name), f"{name}: {', '.join(details)}")


def kill_rank(mpirun: int, choice: int) -> None:
    """Kills a child of `mpirun`, unless they have ended."""
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        if ranks := Path(f"/proc/{mpirun}/task/{mpirun}/children").read_text().split():
            os.kill(int(ranks[choice % len(ranks)]), signal.SIGKILL)


def get_inode(path: Path) -> int:
    try:
        return path.stat().st_ino
    except FileNotFoundError:
        return 0


if __name__ == "__main__":
    parser = make_parser(__doc__, count=500)
    parser.add_argument(
        "--sabotage",
        action="store_true",
        help="change one op of the law that is compiled, to see it caught",
    )
    parser.add_argument("--law", type=Path, help="run this law, as text, in every universe")
    run_campaign(UniverseTrial, "universes", parser.parse_args())
