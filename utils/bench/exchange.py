#!/usr/bin/python3
"""Measures the exchange scheduler.

`peer` sets it beside osmarks/ipu-stack on problems that are not part of this
project. `other` and `scale` generate their own.
"""

import argparse
import json
import random
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

from harness import (
    SHARED,
    TOOLS,
    Report,
    Usage,
    measure,
    measure_yardstick,
    print_header,
    print_row,
    run_tool,
)

TILES = 1472
SOURCES, TARGETS = 0x64000, 0x88000

# The sender, its address, the receivers and the words.
Transfer = tuple[int, int, list[int], int]


def schedule(problem: Path, folder: Path, check: bool) -> tuple[list[Report], Usage]:
    """Schedules a problem on one thread, and has the simulator judge the rows."""
    rows = folder / "rows.json"
    report, usage = run_tool("tile-compile", problem, "--emit=rows-json", "--threads=1", "-o", rows)
    if check:
        measure(TOOLS / "tile-run", rows, "--problem", problem)
        if (checker := SHARED / "c600/check-rows").exists():
            subprocess.run([checker, problem, rows], check=True, stdout=subprocess.DEVNULL)
    return report["phases"], usage


def compare_with_peer(folder: Path, check: bool) -> None:
    bench = SHARED / "c600/exchange-bench"
    if not bench.is_dir():
        raise SystemExit(f"the peer's problems are not at {bench}")
    print_header(["Phase"], ["Floor", "Peer", "Ours", "Peer's row", "Our row", "Patched words"])
    table, seconds = [], 0.0
    for name, problem in json.loads((bench / "peer.json").read_text())["problems"].items():
        phases, usage = schedule(bench / problem["file"], folder, check)
        seconds += usage.cpu_seconds
        for peer, ours in zip(problem["phases"], phases, strict=True):
            cycles = (peer["floor"], peer["best"]["horizon"], ours["horizon"])
            sizes = (peer["best"]["max_row_bytes"], ours["row_bytes"], ours["patched_words"])
            table.append((*cycles, *sizes))
            print_row(f"{name} {peer['name']}", *table[-1])
    print_row("Total", *(sum(column) for column in zip(*table, strict=True)))
    slower = sum(ours > max(1.03 * peer, peer + 50) for _, peer, ours, *_ in table)
    print(f"\n{slower} phases are longer than the peer's by more than 3% and 50 cycles.")
    if yardstick := measure_yardstick():
        print(f"{seconds:.1f} CPU s, which is {seconds / yardstick:.1f} yardsticks.")


def write_problem(path: Path, transfers: Iterator[Transfer]) -> Path:
    """Each receiver stores what it gets in the order listed."""
    stored: dict[int, int] = defaultdict(int)
    with path.open("w") as file:
        file.write(f'{{"tiles": {TILES}, "phases": [{{"transfers": [')
        for number, (source, address, receivers, words) in enumerate(transfers):
            destinations = [[tile, TARGETS + 4 * stored[tile]] for tile in receivers]
            for tile in receivers:
                stored[tile] += words
            transfer = {"source": source, "source_addresses": [address], "words": words}
            file.write("," * (number > 0) + json.dumps(transfer | {"destinations": destinations}))
        file.write("]}]}")
    return path


def grid_all_gathers(rng: random.Random) -> Iterator[Transfer]:
    for tile in range(26 * 54):
        row, column = divmod(tile, 54)
        yield tile, SOURCES, list(range(54 * row, 54 * row + 54)), 2 * rng.randint(80, 90)
        yield tile, SOURCES + 0x4000, list(range(column, 26 * 54, 54)), 2 * rng.randint(40, 60)


def uneven_reduce_scatters(rng: random.Random) -> Iterator[Transfer]:
    for group in range(133):
        members = range(group, 11 * 133, 133)
        for receiver in members:
            words = rng.randint(200, 600)
            yield from ((tile, SOURCES, [receiver], words) for tile in members if tile != receiver)


def scatters(rng: random.Random) -> Iterator[Transfer]:
    for receiver in range(8, TILES):
        for source in rng.sample(range(8), 3):
            yield source, SOURCES, [receiver], rng.randint(1, 80)


def sliding_multicasts(rng: random.Random) -> Iterator[Transfer]:
    for tile in range(TILES):
        yield tile, SOURCES, [(tile + step) % TILES for step in range(-6, 7) if step], 500


def random_fragments(count: int) -> Callable[[random.Random], Iterator[Transfer]]:
    def generate(rng: random.Random) -> Iterator[Transfer]:
        for _ in range(count):
            source, receiver = rng.sample(range(TILES), 2)
            yield source, SOURCES + 4 * rng.randrange(20_000), [receiver], rng.randint(4, 32)

    return generate


GENERATED = {
    "other": {
        "All-gathers along both axes of a 26 x 54 grid": grid_all_gathers,
        "Uneven reduce-scatters in groups of 11": uneven_reduce_scatters,
        "Scatters from 8 tiles": scatters,
        "Multicasts to the 12 nearest tiles": sliding_multicasts,
        "50,000 random fragments of 4 to 32 words": random_fragments(50_000),
    },
    "scale": {
        f"{count:,} such fragments": random_fragments(count)
        for count in (250_000, 500_000, 1_000_000)
    },
}


def compare_with_bound(name: str, folder: Path, check: bool) -> None:
    print_header(["Phase"], ["Lower bound", "Horizon", "Row bytes", "CPU s", "MB"])
    for label, generate in GENERATED[name].items():
        problem = write_problem(folder / "problem.json", generate(random.Random(1)))
        (phase,), usage = schedule(problem, folder, check)
        figures = (phase[key] for key in ("lower_bound", "horizon", "row_bytes"))
        print_row(label, *figures, f"{usage.cpu_seconds:.1f}", round(usage.megabytes))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", nargs="?", default="peer", choices=["peer", *GENERATED])
    parser.add_argument("--no-check", action="store_true", help="do not judge the rows")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if arguments.set == "peer":
            compare_with_peer(Path(folder), not arguments.no_check)
        else:
            compare_with_bound(arguments.set, Path(folder), not arguments.no_check)


if __name__ == "__main__":
    main()
