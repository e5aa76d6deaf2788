"""What the benchmarks share: the tools, their reports, tables, and the yardstick."""

import json
import os
import re
import resource
import subprocess
import tempfile
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"
TOOLS = Path(os.environ.get("TILE_TOOLS", ROOT / "build" / "bin"))

Report = dict[str, Any]


@dataclass
class Usage:
    seconds: float
    cpu_seconds: float
    megabytes: float


def read_cpu_seconds() -> float:
    """Of this process and its children so far. The library compiles in a child."""
    return sum(os.times()[:4])


def read_peak_megabytes() -> float:
    """Of this process and its largest child, added. A child counts at least its parent's size."""
    processes = resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN
    return sum(resource.getrusage(who).ru_maxrss for who in processes) * 1024 / 1e6


def measure(*command: str | Path, status: int = 0) -> Usage:
    """Runs a command that must end with `status`, and discards its standard output."""
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, ending, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(ending)
    if process.returncode != status:
        raise subprocess.CalledProcessError(process.returncode, command)
    seconds = time.perf_counter() - start
    return Usage(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6)


def run_tool(tool: str, subject: Path, *flags: str | Path) -> tuple[Report, Usage]:
    """Runs tile-compile or tile-run, and returns its report."""
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report.json")
        usage = measure(TOOLS / tool, subject, *flags, "--report", report)
        return json.loads(report.read_text()), usage


def measure_yardstick() -> float | None:
    """The seconds of a fixed piece of work, if the folder that holds it is there."""
    script = SHARED / "yardstick"
    return float(subprocess.check_output([script])) if script.exists() else None


def print_row(*cells: object) -> None:
    """Prints a row of a Markdown table, with commas in its integers."""
    texts = (f"{cell:,}" if isinstance(cell, int) else str(cell) for cell in cells)
    print("|", " | ".join(texts), "|", flush=True)


def print_header(labels: list[str], figures: list[str]) -> None:
    """Starts a table. The figures follow the labels, and are aligned to the right."""
    print_row(*labels, *figures)
    print("|---" * len(labels) + "|--:" * len(figures) + "|")


def print_breakdown(run: Report) -> None:
    parts = Counter({kernel["name"]: kernel["cycles"] for kernel in run["kernels"]})
    for phase in run["phases"]:
        parts[f"phase: {phase['name']}"] += phase["horizon"] * phase["executions"]
    parts["barriers and supervisors"] = run["cycles"] - parts.total()
    for name, cycles in parts.most_common(32):
        print(f"  {cycles:>12,} {cycles / run['cycles']:6.1%}  {name}")


def write_mlp(path: Path, rows: int, width: int, hidden: int) -> Path:
    """Writes the example MLP at another size."""
    sizes = {"729": rows, "1152": width, "4304": hidden}
    text = (ROOT / "docs/examples/siglip_mlp.mlir").read_text()
    path.write_text(re.sub(r"(729|1152|4304)(?=x)", lambda size: str(sizes[size[0]]), text))
    return path
