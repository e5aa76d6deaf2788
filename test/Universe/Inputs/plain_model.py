"""Checks a run's records against the two laws as docs/universe-dataset.md words them.

plain_model.py RUN [LOADS.npy [OFFSETS.npy]]
"""

import json
import sys
from pathlib import Path

import numpy as np
from plain_universe import (
    Config,
    draw_sweeps,
    prepare_loads,
    prepare_offsets,
    read_mesh,
    sum_charges,
)

directory = Path(sys.argv[1])
run = json.loads((directory / "run.json").read_text())
config = Config(**{key: run["config"][key] for key in vars(Config(0))})
mesh, cost, kappa = read_mesh(directory), run["config"]["cost_table"], config.kappa
sites = np.transpose([mesh.a, mesh.b, mesh.plus, mesh.minus]).tolist()
given = [np.load(path).astype(int) for path in sys.argv[2:]]
x = (given[0] if given else prepare_loads(config, 12 * mesh.carriers)).tolist()
offsets = given[1] if given[1:] else prepare_offsets(config, mesh)[0]
offsets, classes = offsets.tolist(), sum_charges(offsets, mesh).tolist()
latest = {}


def charge_cost(q):
    return cost[min(abs(q), 3)] + max(abs(q) - 3, 0) * cost[1]


def attempt(seam, coin):
    a, b, plus, minus = sites[seam]
    p, m, is_glue = classes[plus], classes[minus], seam >= 30 * mesh.carriers
    total, d = x[a] + x[b], x[a] - x[b] - offsets[seam]
    j = x[a] - (total + offsets[seam] + coin) // 2
    twist = energy = 0
    if not config.twists and j:
        after = (p + j) % 6, (m - j) % 6
        energy = cost[after[0]] + cost[after[1]] - cost[p] - cost[m]
        twist = j % 6 if energy <= kappa * j * (d - j) else -(j % 6)
        if twist > 0:
            classes[plus], classes[minus] = after
    elif config.twists and d and is_glue:
        k = 1 if d > 0 else -1
        change = charge_cost(p + k) + charge_cost(m - k) - charge_cost(p) - charge_cost(m)
        margin = kappa * (2 * abs(d) - 1) - 2 * change
        if margin > 0 or (margin == 0 and coin):
            twist, energy, j = k, change, 0
            offsets[seam] += k
            classes[plus], classes[minus] = p + k, m - k
    x[a], x[b] = x[a] - j, x[b] + j
    resources = [a, b] + ([-plus, -minus] if is_glue else [])
    depth = 1 + max(latest.get(resource, 0) for resource in resources)
    latest.update(dict.fromkeys(resources, depth))
    return seam, coin, j, d, total, twist, energy, depth


names = ["seam", "coin", "current", "contrast", "total", "twist", "energy", "depth"]
for entry, (seams, coins) in zip(run["records"], draw_sweeps(config, len(sites)), strict=True):
    record = np.load(directory / entry["file"])
    stored = zip(*(record[name].tolist() for name in names), strict=True)
    assert [*map(attempt, seams.tolist(), coins.tolist())] == [*stored], entry
print(config.sweeps * len(sites), "attempts agree")
