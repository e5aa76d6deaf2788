"""Clicks through the profile of layers.mlir, and compares it with the reports and samples."""

import json
import re
from pathlib import Path

from browser import launch
from reading import (
    expect,
    expect_narrow_fit,
    expect_no_markup,
    number,
    numbers,
    read_colour,
    read_line,
    read_picture,
    read_table,
    read_terms,
)
from samples import add_up, read_profile

WEIGHT = "</script><b>w</b>"
TILES = 16

report, old_report = (json.loads(Path(f"{name}.json").read_text()) for name in ("new", "old"))
tiles = read_profile("new.capnp")["tiles"]
(gemm,) = (kernel for kernel in report["kernels"] if kernel["name"] == "gemm_f16")


def average(of, kind, kernel=None):
    return sum(add_up(tile["samples"], kind, kernel) for tile in of) / len(of)


def check_totals(page):
    shown = read_terms(page, "#totals")
    expect(number(shown["Simulated cycles"]), report["cycles"])
    compute = average(tiles, "compute") - average(tiles, "compute", "patch_rows")
    waiting = average(tiles, "synchronization") + average(tiles, "idle")
    for name, cycles in [
        ("Compute", compute),
        ("Exchange", report["exchange_cycles"]),
        ("Waiting", waiting),
    ]:
        expect(number(shown[name]), 100 * cycles / report["cycles"], slack=0.3)
    parts = [number(shown[name]) for name in ("Compute", "Exchange", "Waiting", "Overhead")]
    expect(sum(parts), 100, slack=0.21)


def check_tooltip(page):
    """It goes with what it describes, also if a key replaces that and the pointer stays."""
    assert page.hover("#costs .bar span")
    page.apply("button", "e => e.textContent === 'By phase' && e.focus()")
    page.press("\n")
    page.settle()
    described = page.text("#tooltip")
    under = page.evaluate("document.querySelector('.bar span:hover') !== null")
    assert under or not described, described
    page.click("button", "By op")


def check_tables(page):
    ops = read_table(page, "#costs")
    expect(sum(number(row["Cycles"]) for row in ops), report["cycles"])
    (product,) = (row for row in ops if row["Op"].startswith("gemm"))
    expect(product["Op"], f"gemm {WEIGHT}")
    expect(product["Location"], "nn/layers.py:7:1 from <b>net.py:3:1")
    (addition,) = (row for row in ops if row["Op"].startswith("add"))
    expect(addition["Location"], "nn/layers.py:7:1 from app/layers.py:8:1 from <b>net.py:4:1")
    # For each panel of weights, six workers take four rows each. They need two rounds more to fill
    # and drain the matrix unit.
    at_peak = 4 * 2 * 96 * 128 * 128 / (128 * 1472) * (4 + 2) / 4
    expect(number(product["Of peak"]), 100 * at_peak / number(product["Cycles"]), slack=0.051)

    page.click("button", "All work")
    work = read_table(page, "#costs")
    expect(sum(number(row["Cycles"]) for row in work), report["cycles"])
    expect(sum(row["Kind"].startswith("phase") for row in work), len(report["phases"]))
    of_product, of_addition = number(product["Cycles"]), number(addition["Cycles"])
    for title, library, caller in (
        ("Line", "nn/layers.py:7", "app/layers.py:8"),
        ("File", "nn/layers.py", "app/layers.py"),
    ):
        page.click("button", f"By {title.lower()}")
        rows = read_table(page, "#costs")
        places = {row[title]: (number(row["Cycles"]), number(row["Its own"])) for row in rows}
        expect(places[library], (of_product + of_addition,) * 2)
        expect(places[caller], (of_addition, 0))

    page.click("button", "By kernel")
    page.click("th button", "Kernel")
    columns = ("Cycles", "Calls", "Longest call")
    expect(
        [
            (row["Kernel"].split()[0], *(number(row[name]) for name in columns))
            for row in read_table(page, "#costs")
        ],
        [(k["name"], k["cycles"], k["calls"], k["longest"]) for k in report["kernels"]],
    )

    page.click("button", "By phase")
    for _ in ("falling", "rising"):
        page.click("th button", "No.")
    expect(
        [
            (row["Phase"], *(number(row[name]) for name in ("Horizon", "Bound", "Runs")))
            for row in read_table(page, "#costs")
        ],
        [(p["name"], p["horizon"], p["busiest"], p["executions"]) for p in report["phases"]],
    )
    expect(
        [number(row["Could save"]) for row in read_table(page, "#costs")],
        [(p["horizon"] - p["busiest"]) * p["executions"] for p in report["phases"]],
    )


def check_phase(page, index):
    phase, shown = report["phases"][index], read_terms(page, "#phase")
    expect((number(shown["Horizon"]), number(shown["Bound"])), (phase["horizon"], phase["busiest"]))
    page.click("#phase dd button")
    last, *figures = numbers(page.text("#phase-tile"))
    expect(number(shown["Ends last"]), last)
    # In the chip's first strip, logical tiles 2n and 2n + 1 are physical 64n and 64n + 2.
    (tile,) = (t for t in tiles if t["physicalTile"] == 64 * (last // 2) + 2 * (last % 2))
    steps = (sample["step"] for sample in tile["samples"])
    row = next(step for step in steps if (step["kind"], step["phase"]) == ("exchange", index))
    spent = [
        sum(a["endCycle"] - a["startCycle"] for a in row["exchangeActivities"] if a["kind"] == kind)
        for kind in ("send", "receive", "partnerBusy")
    ]
    expect(figures, [*spent, phase["horizon"]])


def check_rows(page, index):
    """The timeline has zoomed to a phase, and paints each tile for just as long as its row."""
    height, phase = page.locate("#timeline-chart")[3], report["phases"][index]
    cycles, pixels = [], []
    for tile in range(TILES):
        # The lines of the tiles lie between the 45th pixel and the 36th from the bottom.
        y = (45 + (tile + 0.5) / TILES * (height - 81)) / height
        tip = page.hover("#timeline-chart", (0.6, y)).splitlines()
        expect(tip[0], f"Phase {index}: {phase['name']}")
        cycles.append(number(tip[2]))
        pixels.append(read_line(page, "#timeline-chart", y).count(read_colour(page, "orange")))
    assert min(cycles) < max(cycles) == phase["horizon"]
    for own, painted in zip(cycles, pixels, strict=True):
        expect(painted, own / max(cycles) * max(pixels), slack=2)


def check_timeline(page):
    page.click("#costs tbody tr", WEIGHT)
    index = next(i for i, phase in enumerate(report["phases"]) if WEIGHT in phase["name"])
    check_phase(page, index)
    check_rows(page, index)
    for other in range(len(report["phases"])):
        page.enter("#phase-menu", other)
        check_phase(page, other)
        assert page.text("#phase > p").startswith(f"For {page.text('#timeline-caption')}")

    page.click("button", "Reset")
    places = [(x / 40, 0.5) for x in range(3, 40)]
    tips = [page.hover("#timeline-chart", place) for place in places]
    products = [tip for tip in tips if tip.startswith("gemm_f16\n")]
    expect({number(tip.splitlines()[1]) for tip in products}, {gemm["longest"]})
    assert "runs 4 times" in products[0], products
    place, tip = next(pair for pair in zip(places, tips, strict=True) if "Phase" in pair[1])
    page.click("#timeline-chart", at=place)
    check_phase(page, int(number(tip)))
    # A click on work chooses its op, and moves neither the chart nor the page.
    place, tip = next(pair for pair in zip(places, tips, strict=True) if "For add" in pair[1])
    page.hover("#timeline-chart", place)
    scrolled = page.evaluate("scrollY")
    page.click("#timeline-chart", at=place)
    assert page.text("#timeline-caption").startswith("add")
    assert page.text("#phase").startswith(("For add", "The chosen op has no exchange"))
    expect(page.evaluate("scrollY"), scrolled, slack=1)
    expect(page.hover("#timeline-chart", place), tip)

    whole = read_picture(page, "#timeline-chart")
    page.click("button[title='Zoom in on time']")
    zoomed = read_picture(page, "#timeline-chart")
    page.drag("#timeline-chart", 100, 0)
    expect(len({whole, zoomed, read_picture(page, "#timeline-chart")}), 3)
    page.click("button", "Reset")
    assert read_picture(page, "#timeline-chart") == whole
    page.set_screen(theme="dark")
    page.settle()
    assert read_picture(page, "#timeline-chart") != whole


def read_listing(page):
    """The lines of the listing as `tile-compile --emit=kernels` spells them."""
    script = """(row) => [row.cells[1].textContent, row.cells[2].textContent,
        row.matches(".bundle"), row.matches(".repeated tr")]"""
    return [
        "  " * repeated + (f"{{ {main} ; {aux} }}" if bundle else main + aux)
        for main, aux, bundle, repeated in page.apply("#listing tr:has(td)", script)
    ]


def hide_addresses(lines):
    return [re.sub(r"\b(0x[0-9a-f]+|[0-9]+)\b", "N", line) for line in lines]


def check_kernels(page):
    page.click("nav a", "Overview")
    page.click("button", "By kernel")
    page.click("#costs tbody tr", "gemm_f16")
    expect(number(read_terms(page, "#kernel")["Longest call"]), gemm["longest"])
    (caller,) = read_table(page, "#callers")
    expect(caller["Location"], "nn/layers.py:7:1 from <b>net.py:3:1")
    expect(number(caller["Calls"]), gemm["calls"])

    listing = read_listing(page)
    assert any(line.startswith("  {") and "amp" in line for line in listing), listing
    symbol = page.text("#kernel-list tr[aria-current=true] td:first-child")
    emitted = Path("kernels.txt").read_text().split(f"\n{symbol}:\n")[1]
    lines = [line[8:] for line in emitted.split("\n\n")[0].splitlines()]
    expect(hide_addresses(listing), hide_addresses(lines))

    page.click("#loops button")
    assert page.evaluate("scrollY") > 0

    rows = read_table(page, "#kernel-list")
    expect(sum(number(row["Cycles"]) for row in rows), sum(k["cycles"] for k in report["kernels"]))
    page.click("#kernel-list tbody tr", rows[-1]["Kernel"])
    expect(page.text("#kernel > :first-child h2"), rows[-1]["Kernel"])
    assert read_listing(page) != listing
    page.click("#callers tbody tr")
    expect(page.text("nav a[aria-current=true]"), "Timeline")


def check_memory(page):
    page.click("nav a", "Memory")
    expect(number(read_terms(page, "#tile-use")["In use"]), report["memory_bytes"])
    shown = read_terms(page, "#memory-totals")
    expect(shown["Parameters"], f"{report['parameter_bytes'] / 1024:.1f} KiB")
    stored = 0
    for tile in range(TILES):
        page.enter("#tile", tile)
        rows = read_table(page, "#tile-blocks")
        stored += sum(number(row["Bytes"]) for row in rows if row["Content"] == WEIGHT)
    expect(stored, report["parameter_bytes"])
    page.type("#tile", "1472")
    expect(
        (page.text("#tile-use h3"), page.apply("#tile:invalid", "e => e.value")),
        ("Tile 15", ["1472"]),
    )
    page.type("#tile", "0100")
    expect(page.text("#tile-use > *"), "Tile 100\nThe program does not use it.")
    page.click("#memory-chip", at=(0.5 / 64, 1.5 / 23))
    expect(page.text("#tile-use h3"), "Tile 2")
    (row,) = (row for row in read_table(page, "#tile-blocks") if row["Content"] == WEIGHT)
    # The map is 480 pixels high, and addresses rise from its 444th to its 8th.
    middle = int(row["First address"], 16) + number(row["Bytes"]) / 8
    y = 444 - 436 * (middle - 0x4C000) / (624 * 1024)
    assert page.hover("#address-map", (0.5, y / 480)).startswith(WEIGHT)


def check_plan(page):
    page.click("nav a", "Plan")
    (grid,) = read_table(page, "#grids")
    assert grid["Grid"].startswith("4x2x2/"), grid
    expect((grid["Kernel"], number(grid["Longest call"])), ("gemm_f16", gemm["longest"]))
    layouts = {row["Tensor"]: row for row in read_table(page, "#layouts")}
    expect(layouts[f"{WEIGHT} parameter"]["Shape"], "4 of 128 × 128")
    page.click("#layouts tbody tr", WEIGHT)
    assert page.text("#layout h3").startswith(f"{WEIGHT} is on")
    assert "<img src=x> input" in layouts


def check_changes(page):
    page.click("nav a", "Changes")
    before, after = old_report["cycles"], report["cycles"]
    shown = [number(text) for text in read_terms(page, "#change-totals").values()]
    expect(shown, [before, after, after - before])
    for group in "By op", "By activity", "By kernel and phase":
        page.click("#changes-tab button", group)
        rows = read_table(page, "#differences")
        expect(sum(number(row["Change"]) for row in rows), after - before)
    (row,) = (row for row in rows if row["Name"] == "gemm_f16")
    (old_gemm,) = (kernel for kernel in old_report["kernels"] if kernel["name"] == "gemm_f16")
    expect((number(row["Baseline"]), number(row["This run"])), (old_gemm["cycles"], gemm["cycles"]))
    (memory,) = (row for row in read_table(page, "#facts") if "fullest" in row["What"])
    expect(memory["This run"], f"{report['memory_bytes']:,} bytes")
    (grid,) = (row for row in read_table(page, "#facts") if row["What"] == "grid 0")
    expect((grid["Baseline"][:5], grid["This run"][:5]), ("2x2x2", "4x2x2"))


with launch() as page:
    page.open(Path("page.html"))
    expect(page.text("#notes"), "")
    for check in (
        check_totals,
        check_tooltip,
        check_tables,
        check_timeline,
        check_kernels,
        check_memory,
        check_plan,
        check_changes,
    ):
        check(page)
        expect_no_markup(page)
    expect_narrow_fit(page)

    page.open(Path("short.html"))
    assert "like calls are drawn as one" in page.text("#notes")
    assert "pauses under" in page.text("#notes")
    check_totals(page)
    check_tables(page)
    page.click("#costs tbody tr")
    check_phase(page, 0)
