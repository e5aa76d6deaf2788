"""Checks a matrix against the law and the field as docs/dipoles.md words them.

plain_dipoles.py MATRIX RUN, where RUN is a universe of the same level, for its mesh.
"""

import json
import sys
from pathlib import Path

import numpy as np
from plain_universe import Config, draw_sweeps, read_mesh, sum_charges

matrix, mesh = Path(sys.argv[1]), read_mesh(Path(sys.argv[2]))
seams, ports = len(mesh.a), 12 * mesh.carriers
incidence = np.zeros((seams, ports))
incidence[range(seams), mesh.a], incidence[range(seams), mesh.b] = 1, -1

rows = json.loads((matrix / "summary.json").read_text())["rows"]
for row in rows:
    arrays = np.load(matrix / row["name"] / "arrays.npz")
    offsets = np.load(matrix / row["name"] / "offsets.npy").astype(int)
    charges = sum_charges(offsets, mesh)
    assert sorted(charges[charges != 0]) == ([-abs(row["q"]), abs(row["q"])] if row["q"] else [])

    exact = np.linalg.lstsq(incidence, offsets, rcond=None)[0]
    contrasts = incidence @ exact - offsets
    np.testing.assert_allclose(arrays["x_star"], exact, atol=1e-5)
    np.testing.assert_allclose(arrays["dbar_exact"], contrasts, atol=1e-10)
    np.testing.assert_allclose(row["release_exact_per_sweep"], contrasts @ contrasts / 2)

    x, currents, release, releases = arrays["initial_loads"].tolist(), [0] * seams, 0, []
    ends = np.transpose([mesh.a, mesh.b, offsets]).tolist()
    config = Config(row["level"], row["sweeps"], row["schedule"])
    for drawn, coins in draw_sweeps(config, seams):
        for seam, coin in zip(drawn.tolist(), coins.tolist(), strict=True):
            a, b, offset = ends[seam]
            j = x[a] - (x[a] + x[b] + offset + coin) // 2
            release += j * (x[a] - x[b] - offset - j)
            x[a], x[b], currents[seam] = x[a] - j, x[b] + j, currents[seam] + j
        releases.append(release)
    assert arrays["final_loads"].tolist() == x
    assert arrays["cumulative_current_per_seam"].tolist() == currents
    assert arrays["release_cumulative"].tolist() == releases
print(len(rows), "runs agree")
