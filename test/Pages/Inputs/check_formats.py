"""Checks NAME.capnp and NAME.json against the report of the same call."""

import json
import sys
from collections import Counter
from itertools import pairwise
from pathlib import Path

from samples import add_up, get_weight, read_profile

name, report = sys.argv[1], json.loads(Path(sys.argv[2]).read_text())
profile = read_profile(f"{name}.capnp")
assert (profile["schemaVersion"], profile["clockHz"]) == (5, "1500000000")

calls, compute = Counter(), 0
for tile in profile["tiles"]:
    samples = tile["samples"]
    assert (samples[0]["startCycle"], samples[-1]["endCycle"]) == (0, report["cycles"])
    assert all(a["endCycle"] <= b["startCycle"] for a, b in pairwise(samples))
    assert add_up(samples, "exchange") == (
        report["exchange_cycles"] + report["phase_overhead_cycles"]
    )
    compute += add_up(samples, "compute")
    for sample in samples:
        if sample["step"]["kind"] == "compute":
            calls[sample["step"]["kernel"]] += get_weight(sample)
del calls["patch_rows"]
assert calls == {kernel["name"]: kernel["calls"] for kernel in report["kernels"]}, calls

steps = [sample["step"] for tile in profile["tiles"] for sample in tile["samples"]]
for index, phase in enumerate(report["phases"]):
    rows = [step for step in steps if step["kind"] == "exchange" and step["phase"] == index]
    assert max(step["exchangeEventCycles"] for step in rows) == phase["horizon"]
    kinds = {activity["kind"] for step in rows for activity in step.get("exchangeActivities", [])}
    assert {"send", "receive"} <= kinds

events = json.loads(Path(f"{name}.json").read_text())["traceEvents"]
slices = [event for event in events if event["ph"] == "X"]
assert max(event["ts"] + event["dur"] for event in slices) == report["cycles"]
assert sum(event["name"] == "thread_name" for event in events) == len(profile["tiles"])
assert compute == sum(
    event["dur"] * event.get("args", {}).get("executions", 1)
    for event in slices
    if event["cat"] == "compute"
)
print("most executions of a sample:", max(map(get_weight, profile["tiles"][0]["samples"])))
