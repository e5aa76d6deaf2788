#!/usr/bin/python3
"""Measures the profile of the SigLIP encoder and the viewer of a level-7 run in Chromium."""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

from chromium import ChromiumPage, launch
from harness import ROOT, TOOLS, measure, measure_yardstick

OPENINGS = 3
FRAMES = 20

# Sends an event in each frame, and gives the milliseconds from one frame to the next.
TIME_FRAMES = """(async () => {{
  const target = document.querySelector("{target}"), times = [];
  for (let frame = 0; frame <= {frames}; frame++) {{
    await new Promise(requestAnimationFrame);
    times.push(performance.now());
    target.dispatchEvent({event});
  }}
  return times.slice(1).map((time, frame) => time - times[frame]);
}})()"""
ZOOM = "new WheelEvent('wheel', {ctrlKey: true, deltaY: -2, clientX: 700, clientY: 300})"
TURN = "new KeyboardEvent('keydown', {key: 'ArrowLeft'})"
STEP = "(target.stepDown(), new Event('input'))"


def read_cpu_seconds(page: ChromiumPage) -> float:
    """Over all of Chromium's processes, so that a busy machine changes it little."""
    processes = page.call_browser("SystemInfo.getProcessInfo")["processInfo"]
    return float(sum(process["cpuTime"] for process in processes))


def time_frames(page: ChromiumPage, what: str, target: str, event: str) -> None:
    start = read_cpu_seconds(page)
    times = page.evaluate(TIME_FRAMES.format(target=target, frames=FRAMES, event=event))
    cpu = 1000 * (read_cpu_seconds(page) - start) / FRAMES
    print(f"  {what}: {statistics.median(times):.0f} ms a frame ({cpu:.0f} ms of CPU)")


def time_opening(page: ChromiumPage, path: Path, *command: str | Path) -> None:
    """Writes a page with `command`, and opens it."""
    usage = measure(*command)
    seconds, cpu_seconds = [], []
    for _ in range(OPENINGS):
        page.navigate("about:blank")
        start, cpu_start = time.perf_counter(), read_cpu_seconds(page)
        page.open(path)
        seconds.append(time.perf_counter() - start)
        cpu_seconds.append(read_cpu_seconds(page) - cpu_start)
    print(
        f"{path.name}: {path.stat().st_size / 1e6:.1f} MB, written in {usage.seconds:.1f} s, "
        f"opens in {statistics.median(seconds):.2f} s "
        f"({statistics.median(cpu_seconds):.2f} s of CPU). {page.text('#notes')}"
    )


def measure_profile(page: ChromiumPage, folder: Path) -> None:
    package, path = folder / "siglip.ipuexe", folder / "siglip.html"
    if not package.exists():
        measure(ROOT / "utils/write-siglip", folder, "--no-data")
        flags = ["--precision=fp8", "--fp8-scale=-4", "--host-replicates-inputs"]
        measure(TOOLS / "tile-compile", folder / "model.mlir", *flags, "-o", package)
    time_opening(page, path, TOOLS / "tile-run", package, "--timing-only", "--profile", path)
    page.click("nav a", "Timeline")
    time_frames(page, "zooming the timeline", "#timeline-chart", ZOOM)
    time_frames(page, "zooming the costliest phase", "#receiving-chart", ZOOM)


def measure_viewer(page: ChromiumPage, folder: Path, sweeps: int) -> None:
    run = folder / f"level-7-sweeps-{sweeps}"
    path = run.with_suffix(".html")
    if not run.exists():
        measure(TOOLS / "tile-universe", "run", "--level=7", f"--sweeps={sweeps}", "--out", run)
    time_opening(page, path, TOOLS / "tile-universe", "view", run, "-o", path)
    time_frames(page, "turning the sphere", "#globe", TURN)
    time_frames(page, "stepping through the cuts", "#cut", STEP)
    page.enter("#level", page.evaluate("document.getElementById('level').length - 1"))
    time_frames(page, "turning it with the finest cells", "#globe", TURN)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sweeps", type=int, nargs="*", default=[20, 300], help="of each run")
    parser.add_argument("--keep", type=Path, help="a folder in which to keep and reuse the inputs")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, launch() as page:
        folder = arguments.keep or Path(scratch)
        folder.mkdir(exist_ok=True)
        measure_profile(page, folder)
        for sweeps in arguments.sweeps:
            measure_viewer(page, folder, sweeps)
    print("yardstick:", measure_yardstick())


if __name__ == "__main__":
    main()
