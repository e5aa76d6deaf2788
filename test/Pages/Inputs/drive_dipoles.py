"""Clicks through the page of a matrix of dipoles, and compares it with the matrix's own files."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
from browser import launch
from reading import expect, expect_narrow_fit, expect_no_markup, number, read_picture, read_table

MARKUP = "</script><b>bold</b><img src=x>"
# Hovers over a grid of points, and returns the different tooltips.
SCAN = """canvas => {
  const box = canvas.getBoundingClientRect(), found = new Set();
  for (let x = 0; x < box.width; x += 12) {
    for (let y = 0; y < box.height; y += 12) {
      const at = { clientX: box.x + x, clientY: box.y + y, bubbles: true };
      canvas.dispatchEvent(new PointerEvent("pointermove", at));
      const tooltip = document.getElementById("tooltip");
      if (tooltip.checkVisibility()) found.add(tooltip.innerText);
    }
  }
  return [...found];
}"""


def expect_number(text, wanted):
    if wanted is None:
        expect(text, "–")
    else:
        expect(number(text), wanted, slack=1e-3 * abs(wanted) + 1e-6)


def check_seams(page, selector, arrays):
    page.locate(selector)
    tooltips = page.apply(selector, SCAN)[0]
    assert len(tooltips) > 20, tooltips
    for tooltip in tooltips:
        seam, predicted, measured = filter(None, tooltip.splitlines())
        seam = int(number(seam))
        expect_number(predicted, arrays["dbar_exact"][seam] / 2)
        expect_number(measured, arrays["current_per_sweep_per_seam_late"][seam])


def check_run(page, row):
    shown = read_table(page, "#ring-table")
    for line, ring in zip(shown, row["rings"], strict=True):
        expect_number(line["Predicted current"], ring["expected_per_sweep"])
        expect_number(line["Measured current"], ring["measured_per_sweep"])
        expect_number(line["z"], ring["z"])


def view(detail):
    path = Path(f"{detail}.html")
    subprocess.run(["tile-universe", "view", matrix, "-o", path, f"--detail={detail}"], check=True)
    return path


matrix = Path(sys.argv[1])
summary = json.loads((matrix / "summary.json").read_text())
rows = summary["rows"]
rows[-1]["background"] = MARKUP
(matrix / "summary.json").write_text(json.dumps(summary))

with launch() as page:
    page.open(view(detail=100))
    expect(page.text("#notes"), "")
    for line, row in zip(read_table(page, "#runs"), rows, strict=True):
        expect(line["Background"], row["background"])
        expect_number(line["Predicted release"], row["release_exact_per_sweep"])
        expect_number(line["Measured release"], row["release_measured_per_sweep"])

    page.click("#runs tbody tr:nth-child(3)")
    check_run(page, rows[2])
    arrays = dict(np.load(matrix / rows[2]["name"] / "arrays.npz"))
    for selector in "#seams", "#measured-map":
        check_seams(page, selector, arrays)
    assert read_picture(page, "#predicted-map") != read_picture(page, "#measured-map")
    for index, row in enumerate(rows):
        page.enter("#run", index)
        check_run(page, row)
    expect_no_markup(page)
    expect_narrow_fit(page)

    page.open(view(detail=1))
    assert "A map has at most the 40 strongest" in page.text("#notes")
