"""Compares the results of one card and of three, and adds up the reports."""

import json
from pathlib import Path

import numpy as np

plan, run, timed, trace = (
    json.loads(Path(f"{name}.json").read_text()) for name in ["plan", "run", "timed", "trace"]
)

one, three = np.load("y1.npy").astype(float), np.load("y3.npy").astype(float)
assert np.linalg.norm(three - one) < 3e-3 * np.linalg.norm(one)
for name in "hq":
    np.testing.assert_array_equal(np.load(f"{name}3.npy"), np.load(f"{name}1.npy"))

cards = run["cards"]
assert [card["cycles"] for card in cards] == [card["predicted_cycles"] for card in plan["cards"]]
assert run["cycles"] == timed["cycles"] == plan["predicted_cycles"]
for key in "cycles", "exchange_cycles", "parameter_bytes", "host_steps", "host_bytes":
    assert run[key] == sum(card[key] for card in cards) > 0, key
assert np.isclose(
    run["estimated_call_seconds"], sum(card["estimated_call_seconds"] for card in cards)
)
assert run["memory_bytes"] == max(card["memory_bytes"] for card in cards)
others = "exchange_cycles", "phase_overhead_cycles", "supervisor_cycles", "patch_cycles"
assert run["cycles"] == sum(k["cycles"] for k in run["kernels"]) + sum(run[k] for k in others)

# The middle card has only layers, which are rolled, and one link comes and goes.
assert max(phase["executions"] for phase in cards[1]["phases"]) >= 3
assert cards[1]["host_bytes"] >= 2 * 8 * 64 * 2

events = json.dumps(trace)
assert all(f"card {card}: " in events for card in range(3))
