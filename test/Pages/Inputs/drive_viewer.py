"""Clicks through the pages of run directories, and compares them with the runs' own files."""

import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
from browser import launch
from reading import (
    expect,
    expect_narrow_fit,
    expect_no_markup,
    number,
    numbers,
    read_picture,
    read_pixel,
    read_table,
    read_terms,
)

MARKUP = "</script><b>bold</b><img src=x>"
ENDINGS = ["alive", "annihilated", "fused", "split", "exchanged"]
AT_THE_END = """new Promise(done => setInterval(() => {
  if (document.getElementById("cut-name").textContent === "End of the run") done();
}, 20))"""

COARSEN_AND_HOVER = """(() => {
  level.selectedIndex = 0;
  level.dispatchEvent(new Event("change"));
  const { left, top, width, height } = globe.getBoundingClientRect();
  const at = { clientX: left + 0.55 * width, clientY: top + 0.6 * height };
  globe.dispatchEvent(new PointerEvent("pointermove", at));
})()"""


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
        self.config = self.manifest["config"]

    def load(self, name):
        return dict(np.load(self.path / name))

    def view(self, detail):
        page = Path(f"{self.path.name}-{detail}.html")
        command = ["tile-universe", "view", self.path, "-o", page, f"--detail={detail}"]
        subprocess.run(command, check=True)
        return page


def check_census(page, run, cut, tier="screen"):
    shown = read_terms(page, "#census")
    expect(number(shown["V"]), cut["V"])
    if not run.config["track"]:
        assert shown["Defects"].startswith("not tracked"), shown
        return
    wanted = cut[f"counts_{tier}"][1:]
    if run.config["twists"]:
        charges = run.load(cut["file"])["screen_charge"].clip(-3, 3)
        names = [number(text) for text in page.apply("#census .class", "e => e.innerText")]
        expect(names, [3, 2, 1, -1, -2, -3])
        wanted = [np.sum(charges == charge) for charge in names]
    expect([number(text) for text in page.apply("#census .count", "e => e.innerText")], wanted)
    expect(number(shown["Defects"]), cut[tier])


def check_signs(page):
    """The marker of a positive charge points up, and that of a negative one down."""
    looks = page.apply("#census .marker", "e => [e.style.background, e.style.clipPath]")
    expect(len({colour for colour, _ in looks}), 6)
    for charge, (_, outline) in zip((3, 2, 1, -1, -2, -3), looks, strict=True):
        depths = sorted(round(float(y)) for y in re.findall(r"% ([-\d.]+)%", outline))
        expect((depths[0] < depths[1], depths[-2] < depths[-1]), (charge > 0, charge < 0))


def check_cuts(page, run):
    check_census(page, run, run.cuts[-1])
    for index, cut in list(enumerate(run.manifest["cuts"]))[::4]:
        page.enter("#cut", index)
        expect(numbers(page.text("#cut-name")), [cut["k"], cut["depth"]])
        check_census(page, run, cut)
    page.enter("#cut", len(run.cuts) - 1)
    if run.cuts[-1]["intra"]:
        page.click("button", "Internal")
        check_census(page, run, run.cuts[-1], "intra")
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
        ("Ended with" if life["cause"] else "Twin", ["partner"]),
        ("Parents", ["parent1", "parent2"]),
        ("Children", ["child1", "child2"]),
    ):
        expect(numbers(shown.get(term, "")), [life[n] for n in columns if life[n] >= 0])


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
    page.go_back()
    check_life(page, run, catalogue, identity)
    expect(page.text("#cut-name"), "End of the run")
    page.type("#identity", str(relative))
    there = page.text("#cut-name")
    page.reload()
    check_life(page, run, catalogue, relative)
    expect(page.text("#cut-name"), there)
    page.type("#identity", str(identity))
    page.click("#life .kin button")
    page.type("#identity", str(identity))
    check_life(page, run, catalogue, identity)


def check_partners(page, run):
    """A twin is told from the defect that another ended with."""
    catalogue = run.load("catalogue.npz")
    for has_ended in (False, True):
        has_partner = ((catalogue["cause"] > 0) == has_ended) & (catalogue["partner"] >= 0)
        identity = int(np.flatnonzero(has_partner)[0])
        page.type("#identity", str(identity))
        check_life(page, run, catalogue, identity)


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


def check_tooltip(page):
    """It follows the picture, also where the pointer moves before that has been drawn."""
    page.apply("#census input", "e => e.checked && e.click()")
    page.enter("#level", 1)
    page.hover("#globe", (0.4, 0.4))
    page.evaluate(COARSEN_AND_HOVER)
    page.settle()
    expect(numbers(page.text("#tooltip"))[1], 20)
    page.click("nav a", "History")
    assert page.hover("#potential")
    page.go_back()
    assert "weep" not in page.text("#tooltip")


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
    check_census(page, run, run.cuts[-1])
    page.settle()
    with_defects = read_picture(page, "#globe")
    page.apply("#census input", "e => e.click()")
    page.settle()
    assert read_picture(page, "#globe") != with_defects


def check_patch(page, entry, arrays, index):
    loads = arrays["cut_patch_loads"][index].view(np.int8).reshape(-1, 12).sum(1)
    expect(numbers(page.hover("#patch")), [entry["carrier"], loads[0], 12])
    colours = {}
    for x in np.linspace(0.3, 0.7, 9):
        carrier, load, _ = numbers(page.hover("#patch", (x, 0.47)))
        expect(load, loads[list(arrays["patch_cells"]).index(carrier)])
        colours[load] = tuple(read_pixel(page, "#patch", (x, 0.47)))
    assert len(set(colours.values())) > 1, "one cell covers the others"


def check_attempts(page, run, arrays):
    rows = read_table(page, "#attempts")
    for row in rows:
        tick = int(number(row["Tick"]))
        for name in ("Sweep", "Depth", "Coin", "Current"):
            expect(number(row[name]), arrays[f"tape_{name.lower()}"][tick - 1])
        twist = arrays["tape_twist"][tick - 1]
        if run.config["twists"]:
            expect(numbers(row["Twist"]), [twist])
        elif twist:
            expect(number(row["Twist"]), number(row["Current"]) % 6)
            expect("blocked" in row["Twist"], twist < 0)
    return rows


def check_fading(page, run, arrays):
    """The tape shows faintly just the attempts that the cut lacks."""
    index = len(run.cuts) // 2
    page.enter("#observer-cut", index)
    width, seen = page.locate("#tape")[2], set()
    for x in range(60, int(width) - 10, int(width) // 12):
        tick = int(number(page.hover("#tape", (x / width, 0.3))))
        ticks = arrays["tape_depth"][max(tick - 5, 0) : tick + 5] > run.cuts[index]["depth"]
        # A pixel may stand for several ticks.
        if ticks.all() or not ticks.any():
            expect(read_pixel(page, "#tape", (x / width, 0.3))[3] < 255, ticks[0])
            seen.add(ticks[0])
    expect(seen, {False, True})


def check_observer(page, run):
    page.click("nav a", "Observers")
    page.enter("#observer", 5)
    entry = run.manifest["observers"][5]
    arrays = run.load(entry["file"])
    for index in range(2, len(run.cuts), 3):
        page.enter("#observer-cut", index)
        summary = page.text("#observer-summary")
        assert MARKUP in summary
        wanted = [arrays["cut_ticks"][index], len(arrays["tape_sweep"]), entry["patch_cells"]]
        expect(numbers(summary), wanted)
        rows, depth = check_attempts(page, run, arrays), run.cuts[index]["depth"]
        on_cut = np.flatnonzero(arrays["tape_depth"] <= (depth or np.inf)) + 1
        expect([number(row["Tick"]) for row in rows], list(on_cut[-10:]))
        own_loads = arrays["cut_patch_loads"][index, :12].view(np.int8)
        expect(numbers(rows[-1]["Loads after it"]), list(own_loads))
    check_patch(page, entry, arrays, index)
    check_fading(page, run, arrays)

    page.click("#tape", at=(0.3, 0.3))
    clicked = check_attempts(page, run, arrays)
    page.type("#tick", "17")
    page.reload()
    typed = check_attempts(page, run, arrays)
    expect(number(typed[-1]["Tick"]), 17)
    for row in clicked + typed:
        loads = arrays["loads_by_tick"][int(number(row["Tick"]))]
        expect(numbers(row["Loads after it"]), list(loads))


def check_history(page, run):
    page.click("nav a", "History")
    stats, manifest = run.load("stats.npz"), run.manifest
    totals, start = read_terms(page, "#totals"), manifest["totals"]["V_initial"]
    expect(
        [number(totals[name]) for name in ("Carriers", "Sweeps", "Cuts", "V at the start")],
        [20 * 4**run.level, manifest["sweeps"], len(manifest["cuts"]), start],
    )
    expect(numbers(totals["Identities"]), [manifest["identities"]] * run.config["track"])
    settled = np.flatnonzero(stats["V"] == manifest["totals"]["V_minimum"])[:1]
    expect(numbers(totals.get("Settles", "")), list(settled))
    settings = read_terms(page, "#settings")
    expect(settings["law"], MARKUP)
    assert set(run.config) <= set(settings)
    tip = page.hover("#potential", (0.02, 0.5))
    expect((tip.splitlines()[0], number(tip)), ("At the start", start))
    sweep, potential, *_ = numbers(page.hover("#potential", (0.7, 0.5)))
    expect(potential, stats["V"][int(sweep)])
    sweep, *counts = (numbers(line)[-1] for line in page.hover("#screen").splitlines())
    expect(counts, list(stats["counts_screen"][int(sweep), 1:]))
    sweep, deepest, mean, shallowest = numbers(page.text("#depth-values"))
    expect(sweep, manifest["sweeps"] - 1)
    expect((deepest, shallowest), (stats["depth_max"][-1], stats["depth_min"][-1]))
    expect(mean, stats["depth_mean"][-1], slack=0.5)


def check_words(page, run):
    """Neither law is described in the other's words."""
    text = page.evaluate("document.querySelector('main').textContent").split("Settings")[0]
    for word in ("lass", "even") if run.config["twists"] else ("harge", "offset"):
        assert word not in text, word


def check_summary(page, run):
    """With little room, a run of level 3 loses detail, says so, and keeps its counts."""
    page.open(run.view(detail=2))
    notes = page.text("#notes")
    for words in ("cuts are shown", "internal defects are drawn", "Tapes stop", "Patches show"):
        assert words in notes, notes
    page.enter("#cut", 1)
    cut = run.cuts[int(number(page.text("#cut-name")))]
    page.click("button", "Internal")
    check_census(page, run, cut, "intra")
    page.click("nav a", "Observers")


with launch() as page:
    for run in map(Run, sys.argv[1:]):
        page.open(run.view(detail=100))
        expect(page.text("#notes"), "")
        check_words(page, run)
        check_cuts(page, run)
        if run.config["twists"]:
            check_signs(page)
        if run.cuts[-1]["screen"]:
            check_defects(page, run)
            check_controls(page, run)
            check_partners(page, run)
        check_movement(page)
        if run.level > 0:
            check_tooltip(page)
        if run.manifest["observers"]:
            check_observer(page, run)
        check_history(page, run)
        check_words(page, run)
        expect_no_markup(page)
        expect_narrow_fit(page)
        if run.level == 3:
            check_summary(page, run)
