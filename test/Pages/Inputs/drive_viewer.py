"""Clicks through the pages of run directories, and compares them with the runs' own files."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
from browser import launch
from reading import (
    expect,
    expect_no_markup,
    number,
    numbers,
    read_picture,
    read_table,
    read_terms,
)

MARKUP = "</script><b>bold</b><img src=x>"
ENDINGS = ["alive", "annihilated", "fused", "split", "exchanged"]
AT_THE_END = """new Promise(done => setInterval(() => {
  if (document.getElementById("cut-name").textContent === "End of the run") done();
}, 20))"""


class Run:
    """A directory, with markup put into the free text of its run.json."""

    def __init__(self, path):
        self.path = Path(path)
        self.manifest = json.loads((self.path / "run.json").read_text())
        self.manifest["law"]["name"] = MARKUP
        for observer in self.manifest["observers"]:
            observer["role"] = MARKUP
        (self.path / "run.json").write_text(json.dumps(self.manifest))
        self.cuts = [*self.manifest["cuts"], self.manifest["end"]]
        self.level = self.manifest["geometry"]["level"]

    def load(self, name):
        return dict(np.load(self.path / name))

    def view(self, detail):
        page = Path(f"{self.path.name}-{detail}.html")
        command = ["tile-universe", "view", self.path, "-o", page, f"--detail={detail}"]
        subprocess.run(command, check=True)
        return page


def check_census(page, cut, tier="screen"):
    counts = [number(text) for text in page.apply("#census .count", "e => e.innerText")]
    expect(counts[-5:], cut[f"counts_{tier}"][1:])
    shown = read_terms(page, "#census")
    expect((number(shown["Defects"]), number(shown["V"])), (cut[tier], cut["V"]))


def check_cuts(page, run):
    check_census(page, run.cuts[-1])
    for index, cut in list(enumerate(run.manifest["cuts"]))[::4]:
        page.enter("#cut", index)
        expect(numbers(page.text("#cut-name")), [cut["k"], cut["depth"]])
        check_census(page, cut)
    page.enter("#cut", len(run.cuts) - 1)
    if run.cuts[-1]["intra"]:
        page.click("button", "Internal")
        check_census(page, run.cuts[-1], "intra")
        page.click("button", "Screen")


def check_life(page, run, catalogue, identity):
    life = {name: int(column[identity]) for name, column in catalogue.items() if column.ndim == 1}
    kind = int(np.uint8(life["cls"]).view(np.int8))
    expect(numbers(page.text("#life h3")), [identity, kind])
    shown = read_terms(page, "#life")
    for term, event in (("Born", "birth"), ("Fate", "death")):
        sweep, depth = life[f"{event}_sweep"], life[f"{event}_depth"]
        expect(numbers(shown[term]), [sweep, depth] if sweep >= 0 else [])
    expect(shown["Fate"].split()[0], ENDINGS[life["cause"]])
    expect(number(shown["Moved"]), life["hops"])
    for term, columns in (
        ("Partner", ["partner"]),
        ("Parents", ["parent1", "parent2"]),
        ("Children", ["child1", "child2"]),
    ):
        expect(numbers(shown[term]), [life[name] for name in columns if life[name] >= 0])


def check_defects(page, run):
    catalogue, end = run.load("catalogue.npz"), run.load("cuts/end.npz")
    place = int(np.argmax(catalogue["parent1"][end["screen_id"]]))
    identity = int(end["screen_id"][place])
    # Finding a defect turns the sphere to it, so that it can be clicked in the middle.
    page.enter("#identity", identity)
    page.enter("#identity", 2**30)
    assert "is not in this page" in page.text("#life")
    page.click("#globe")
    check_life(page, run, catalogue, identity)
    check_loads(page, run, end, end["screen_xyz"][place])
    relative = int(number(page.text("#life .kin button")))
    page.click("#life .kin button")
    check_life(page, run, catalogue, relative)


def check_loads(page, run, cut, facing):
    """The cells under the pointer are those that lie there on the mesh, and have their loads."""
    mesh = run.load("view/display.npz")
    right = np.cross([0, 0, 1], facing)
    right /= np.linalg.norm(right)
    _, _, width, height = page.locate("#globe")
    radius, seen = min(width, height) / 2 - 8, 0
    for x, y in np.random.default_rng(0).uniform(-0.6, 0.6, (8, 2)):
        tip = page.hover("#globe", (0.5 + x * radius / width, 0.5 - y * radius / height))
        if tip.startswith("Defect"):
            continue
        cell, _, load = numbers(tip)
        expect(load, cut["load_map"][int(cell)] / 12, slack=0.001)
        point = x * right + y * np.cross(facing, right) + np.sqrt(1 - x * x - y * y) * facing
        corners = mesh["mesh_xyz"][mesh["tri"][int(cell)]]
        weights = np.linalg.solve(corners.T, point)
        assert weights.min() > -0.06, f"cell {cell} is not under the pointer: {weights}"
        seen += 1
    assert seen > 0


def check_movement(page):
    pictures = {read_picture(page, "#globe")}
    page.drag("#globe", 60, 20)
    pictures.add(read_picture(page, "#globe"))
    page.click("button[title='Zoom in']")
    pictures.add(read_picture(page, "#globe"))
    expect(len(pictures), 3)


def check_controls(page, run):
    page.enter("#cut", len(run.cuts) - 2)
    page.click("button", "Play")
    page.evaluate(AT_THE_END)
    check_census(page, run.cuts[-1])
    page.settle()
    with_defects = read_picture(page, "#globe")
    page.apply("#census input", "e => e.click()")
    page.settle()
    assert read_picture(page, "#globe") != with_defects


def check_observer(page, run):
    page.click("nav a", "Observers")
    page.enter("#observer", 5)
    entry, index = run.manifest["observers"][5], len(run.cuts) - 3
    arrays = run.load(entry["file"])
    page.enter("#observer-cut", index)
    summary = page.text("#observer-summary")
    assert MARKUP in summary
    tick = arrays["cut_ticks"][index]
    expect(numbers(summary), [tick, len(arrays["tape_sweep"]), entry["patch_cells"]])
    own_load = arrays["cut_patch_loads"][index, :12].view(np.int8).sum()
    expect(numbers(page.hover("#patch")), [entry["carrier"], own_load, 12])
    expect(number(read_table(page, "#attempts")[-1]["Tick"]), tick)

    page.click("#tape", at=(0.3, 0.3))
    for row in read_table(page, "#attempts"):
        tick = int(number(row["Tick"]))
        for name in ("Sweep", "Depth", "Coin", "Current", "Twist"):
            expect(number(row[name]), arrays[f"tape_{name.lower()}"][tick - 1])
        expect(
            numbers(row["Loads after it"].replace("-", "−")), list(arrays["loads_by_tick"][tick])
        )


def check_history(page, run):
    page.click("nav a", "History")
    stats, manifest = run.load("stats.npz"), run.manifest
    totals = [number(text) for text in read_terms(page, "#totals").values()]
    wanted = [20 * 4**run.level, manifest["sweeps"], len(manifest["cuts"]), manifest["identities"]]
    expect(totals, wanted)
    expect(read_terms(page, "#settings")["law"], MARKUP)
    sweep, potential, *_ = numbers(page.hover("#potential"))
    expect(potential, stats["V"][int(sweep) - 1])
    sweep, *counts = numbers(page.hover("#screen"))
    expect(counts[1::2], list(stats["counts_screen"][int(sweep) - 1, 1:]))
    _, deepest, mean, shallowest = numbers(page.text("#depth-values"))
    expect((deepest, shallowest), (stats["depth_max"][-1], stats["depth_min"][-1]))
    expect(mean, stats["depth_mean"][-1], slack=0.5)


def check_summary(page, run):
    """With little room, a run of level 3 loses detail, says so, and keeps its counts."""
    page.open(run.view(detail=2))
    notes = page.text("#notes")
    for words in ("cuts are shown", "internal defects are drawn", "Tapes stop", "Patches show"):
        assert words in notes, notes
    page.enter("#cut", 1)
    cut = run.cuts[int(number(page.text("#cut-name")))]
    page.click("button", "Internal")
    check_census(page, cut, "intra")
    page.click("nav a", "Observers")


with launch() as page:
    for run in map(Run, sys.argv[1:]):
        page.open(run.view(detail=100))
        expect(page.text("#notes"), "")
        check_cuts(page, run)
        if run.manifest["identities"]:
            check_defects(page, run)
            check_controls(page, run)
        check_movement(page)
        if run.manifest["observers"]:
            check_observer(page, run)
        check_history(page, run)
        expect_no_markup(page)
        if run.level == 3:
            check_summary(page, run)
