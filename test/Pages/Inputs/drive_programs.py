"""Reads the profiles of products.mlir, and compares them with the model and the reports."""

import json
from pathlib import Path

from browser import launch
from reading import expect, expect_narrow_fit, number, read_table, read_terms

NOT_RUN = "not run in this call"


def open_plan(page, name):
    """Returns the report, and the grids by their numbers."""
    page.open(Path(f"{name}.html"))
    report = json.loads(Path(f"{name}.json").read_text())
    expect(sum(number(row["Cycles"]) for row in read_table(page, "#costs")), report["cycles"])
    page.click("nav a", "Plan")
    rows = read_table(page, "#grids")
    # Every cycle of a matrix kernel is some grid's.
    matrix = [kernel for kernel in report["kernels"] if kernel["name"].startswith(("gemm", "conv"))]
    run = [row for row in rows if row["Kernel"] != NOT_RUN]
    expect(sum(number(row["Kernel cycles"]) for row in run), sum(k["cycles"] for k in matrix))
    expect(max(number(row["Longest call"]) for row in run), max(k["longest"] for k in matrix))
    return report, {row["No."]: row for row in rows}


def pick(row, *titles):
    return tuple(row[title] for title in titles)


def list_tensors(page):
    return {row["Tensor"] for row in read_table(page, "#layouts")}


def check_attention(page):
    _, grids = open_plan(page, "attend")
    assert page.text("#subtitle").startswith("One call of attend on")
    expect(list(grids), ["0, 1, 2", "3, 4", "5", "6"])
    joined, streamed = grids["0, 1, 2"], grids["3, 4"]
    expect(pick(joined, "Uses", "Grid"), ("x, wq, wk, wv", "2x3x1/1x1+abreast"))
    expect(joined["Location"].split(), ["q.py:1:1", "k.py:1:1", "v.py:1:1"])
    expect(pick(streamed, "Grid", "Kernel"), ("2x2x1+streamed", "gemm_f16"))
    expect(pick(grids["6"], "Uses", "Kernel"), ("image, filter", NOT_RUN))
    assert {"x input", "filter parameter", "cache state"} <= list_tensors(page)
    assert "image input" not in list_tensors(page)

    # The grid has 2 parts by rows, and each GEMM takes one of its 3 by columns.
    page.click("button", "Intermediates")
    rows = {row["Tensor"]: row for row in read_table(page, "#layouts")}
    titles = "Type", "Shape", "Shards", "Largest shard", "Each shard is", "Tiles", "Most on a tile"
    expect(
        pick(rows["Operand of gemm q.py:1:1"], *titles),
        ("f16", "64 × 64", "1 × 1", "64 × 64", "copied to 2 tiles", "2", "8.0 KiB"),
    )
    expect(
        pick(rows["Partial results of gemm k.py:1:1"], *titles),
        ("f16", "1 × 32 × 64", "1 × 2 × 1", "1 × 16 × 64", "on one tile", "2", "2.0 KiB"),
    )
    assert not any("conv" in name for name in rows), rows
    page.click("#layouts tbody tr", "Partial results of gemm k.py")
    expect(page.text("#layout h3"), "Partial results of gemm is on 2 tiles")
    expect_narrow_fit(page)

    page.click("nav a", "Overview")
    assert "gemm x, wq, wk, wv" in [row["Op"] for row in read_table(page, "#costs")]
    page.click("nav a", "Plan")
    page.click("#grids tbody tr", "streamed")
    assert "attention" in page.text("#timeline-caption")
    captions = set()
    for phase in range(page.evaluate("document.getElementById('phase-menu').length")):
        page.enter("#phase-menu", phase)
        captions.add(page.text("#timeline-caption"))
        assert page.text("#phase > p").startswith(f"For {page.text('#timeline-caption')}")
    assert len(captions) > 1


def check_step(page):
    report, grids = open_plan(page, "step")
    assert not any("wo" in phase["name"] for phase in report["phases"])
    expect(pick(grids["5"], "Location", "Uses", "Kernel"), ("o.py:1:1", "wo", "gemm_dot_f16"))
    page.click("nav a", "Memory")
    expect(read_terms(page, "#memory-totals")["State"], "2.0 KiB")
    held = {row["Content"] for row in read_table(page, "#tile-blocks")}
    assert not any("attention" in name or name in ("x", "image") for name in held), held
    page.click("nav a", "Overview")
    assert "timed for one trip" in page.text("#totals")


def check_convolution(page):
    _, grids = open_plan(page, "convolve")
    expect(pick(grids["6"], "Location", "Kernel"), ("conv.py:1:1", "conv_f16"))
    # It is the third entry point, and its only result.
    tensors = list_tensors(page)
    expect({name for name in tensors if name.endswith(" result")}, {"result0 result"})
    constants = [name.split()[0] for name in tensors if name.endswith(" constant")]
    assert constants, tensors
    page.click("nav a", "Memory")
    held = {row["Content"] for row in read_table(page, "#tile-blocks")}
    expect({name for name in held if name.startswith("result")}, {"result0"})
    page.click("nav a", "Overview")
    assert "one trip" not in page.text("#totals")
    assert not any(name in page.text("#costs") for name in constants), page.text("#costs")


def check_split(page):
    _, grids = open_plan(page, "split")
    expect(pick(grids["0"], "Location", "Uses"), ("split.py:1:1", "x, large"))
    parts = int(number(grids["0"]["Grid"].split(" in ")[1]))
    uses = {f"large parameter, use {part + 1} of {parts}" for part in range(parts)}
    expect({name for name in list_tensors(page) if name.startswith("large")}, uses)


def check_passes(page):
    open_plan(page, "passes")
    assert page.text("#subtitle").startswith("One call, in 3 passes, on")


def check_cards(page):
    report, grids = open_plan(page, "cards")
    expect({row["Card"] for row in grids.values()}, {"Card 0", "Card 1"})
    cards = {name: row["Card"] for row in grids.values() for name in row["Uses"].split(", ")}
    for row in read_table(page, "#layouts"):
        name, role = row["Tensor"].rsplit(maxsplit=1)
        if role == "parameter":
            expect(row["Card"], cards.pop(name))
    assert not {"wq", "wk", "wv"} & set(cards)
    page.click("nav a", "Memory")
    for part in report["cards"]:
        page.click("#cards button", f"Card {part['card']}")
        expect(number(read_terms(page, "#tile-use")["In use"]), part["memory_bytes"])


def check_released(page):
    """Its package has grids, but does not link them to steps."""
    page.open(Path("released.html"))
    page.click("nav a", "Plan")
    assert "Compile it again" in page.text("#plan-tab")
    expect({(bool(row["Grid"]), row["Kernel"]) for row in read_table(page, "#grids")}, {(True, "")})
    assert any(name.endswith(" input") for name in list_tensors(page))
    page.click("nav a", "Memory")
    read_table(page, "#tile-blocks")


with launch() as page:
    for check in (
        check_attention,
        check_step,
        check_convolution,
        check_split,
        check_passes,
        check_cards,
        check_released,
    ):
        check(page)
