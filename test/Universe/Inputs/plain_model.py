"""Checks a run against the dataset's definition, written as a plain Python loop."""

import json
import sys
from pathlib import Path

import numpy as np

directory = Path(sys.argv[1])
run = json.loads((directory / "run.json").read_text())
config, shape = run["config"], run["geometry"]
mesh = np.load(directory / "geometry.npz")
cost, kappa = config["cost_table"], config["kappa"]
own = list(
    zip(
        shape["template_seams"],
        shape["template_face_plus"],
        shape["template_face_minus"],
        strict=True,
    )
)
seams = [
    (12 * c + a, 12 * c + b, 20 * c + plus, 20 * c + minus)
    for c in range(shape["carriers"])
    for (a, b), plus, minus in own
] + list(zip(*(mesh[f"glue_{name}"].tolist() for name in ("a", "b", "fp", "fm")), strict=True))


def charge_cost(q):
    return cost[min(abs(q), 3)] + max(abs(q) - 3, 0) * cost[1]


class State:
    def __init__(self):
        generator = np.random.default_rng(20260909 + config["level"])
        self.loads = generator.integers(0, 6, size=shape["ports"]).tolist()
        self.classes = [0] * shape["faces"]
        self.ticks = [0] * shape["carriers"]
        self.offsets = [0] * shape["intra_seams"]
        generator = np.random.default_rng(int(config["offsets"][4:] or 0))
        drawn = generator.integers(-1, 2, size=shape["glue_seams"])
        self.offsets += (drawn * bool(config["offsets"])).tolist()
        for offset, (_, _, plus, minus) in zip(self.offsets, seams, strict=True):
            self.classes[plus] += offset
            self.classes[minus] -= offset

    def attempt(self, seam, coin):
        a, b, plus, minus = seams[seam]
        x, p, m = self.loads, self.classes[plus], self.classes[minus]
        total, d = x[a] + x[b], x[a] - x[b] - self.offsets[seam]
        j = x[a] - (total + self.offsets[seam] + coin) // 2
        twist = energy = 0
        if not config["twists"] and j:
            after = (p + j) % 6, (m - j) % 6
            energy = cost[after[0]] + cost[after[1]] - cost[p] - cost[m]
            twist = j % 6 if energy <= kappa * j * (d - j) else -(j % 6)
            if twist > 0:
                self.classes[plus], self.classes[minus] = after
        elif config["twists"] and d and seam >= shape["intra_seams"]:
            k = 1 if d > 0 else -1
            change = charge_cost(p + k) + charge_cost(m - k) - charge_cost(p) - charge_cost(m)
            margin = kappa * (2 * abs(d) - 1) - 2 * change
            if margin > 0 or (margin == 0 and coin):
                twist, energy, j = k, change, 0
                self.offsets[seam] += k
                self.classes[plus], self.classes[minus] = p + k, m - k
        x[a], x[b] = x[a] - j, x[b] + j
        for carrier in {a // 12, b // 12}:
            self.ticks[carrier] += 1
        return j, d, total, twist, energy


generator = np.random.default_rng(config["seed"])
state, latest, attempts = State(), {}, []
for sweep in range(run["sweeps"]):
    drawn = generator.integers(0, len(seams), size=len(seams)).tolist()
    rows = []
    for seam, coin in zip(drawn, generator.integers(0, 2, size=len(seams)).tolist(), strict=True):
        a, b, plus, minus = seams[seam]
        resources = [a, b] + ([-plus, -minus] if seam >= shape["intra_seams"] else [])
        depth = 1 + max(latest.get(resource, 0) for resource in resources)
        latest.update(dict.fromkeys(resources, depth))
        attempts.append((seam, coin, depth))
        rows.append((seam, coin, *state.attempt(seam, coin), depth))
    record = np.load(directory / run["records"][sweep]["file"])
    names = ["seam", "coin", "current", "contrast", "total", "twist", "energy", "depth"]
    assert rows == list(zip(*(record[name].tolist() for name in names), strict=True)), sweep

first = 0 if config["track_intra"] else shape["intra_faces"]
tiers = ["intra", "screen"] if config["track_intra"] else ["screen"]
for entry in [*run["cuts"], run["end"]]:
    state = State()
    for seam, coin, depth in attempts:
        if entry["depth"] is None or depth <= entry["depth"]:
            state.attempt(seam, coin)
    cut = np.load(directory / entry["file"])
    assert (cut["loads"].tolist(), cut["ticks"].tolist()) == (state.loads, state.ticks), entry
    listed = [
        pair for tier in tiers for pair in zip(cut[f"{tier}_face"], cut[f"{tier}_cls"], strict=True)
    ]
    assert listed == [(f, q % 6) for f, q in enumerate(state.classes) if q and f >= first], entry
print(len(attempts), "attempts and", len(run["cuts"]), "cuts agree")
