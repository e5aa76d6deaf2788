"""Compiles the functions of entries.mlir together in several ways, and calls each."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np

MODEL = sys.argv[1]
random = np.random.default_rng(0)


def draw(*shape, low=-0.3, high=0.3):
    return random.uniform(low, high, shape).astype("f2")


def run(*command):
    return subprocess.run(list(map(str, command)), check=True, text=True, stdout=-1).stdout


def compile(entries, *options):
    """Returns the predicted cycles by entry point."""
    run("tile-compile", MODEL, "--entry", entries, "-o", "p.ipuexe", "--report=c.json", *options)
    report = json.loads(Path("c.json").read_text())
    return {entry["name"]: entry["predicted_cycles"] for entry in report["entries"]}


def call(entry, *options):
    run("tile-run", "p.ipuexe", "--entry", entry, "--report=r.json", *options)
    return json.loads(Path("r.json").read_text())


def check(entry):
    data = ["--weights=weights.npz", f"--weights={entry}.npz"]
    return call(entry, *data, "--check", MODEL, "--calls=2")


weights = {f"w{n}": draw(32, 32) for n in range(4)}
np.savez("weights.npz", **weights, **{f"b{n}": draw(32, low=0) for n in range(4)})
np.savez("prefill.npz", x=draw(24, 32))
np.savez("step.npz", x=draw(1, 32))
np.savez("generate.npz", x=draw(1, 32), steps=np.int32(3))
np.savez("scale.npz", x=draw(32), variance=draw(32, low=0.1))
np.savez("half.npz", arg0=draw(1, 16))

run("tile-compile", MODEL, "--entry=step", "--tiles=7", "-o", "p.ipuexe")
alone = check("step")

predicted = compile("prefill,scale,step,generate", "--tiles=7", "--save-plan=plan.json")
reports = {entry: check(entry) for entry in predicted}
for entry, cycles in predicted.items():
    assert call(entry, "--timing-only")["cycles"] == cycles, entry
    assert reports[entry]["entry"] == entry
    assert reports[entry]["cycles"] == cycles or entry == "generate", entry
# A profile shows the phases of its own entry point, by their names.
call("generate", "--timing-only", "--profile=trace.json")
events = json.loads(Path("trace.json").read_text())["traceEvents"]
phases = json.loads(Path("c.json").read_text())["phases"]
own = [phase["name"] for phase in phases if phase["entry"] == "generate"]
assert [phase["name"] for phase in reports["generate"]["phases"]] == own
assert set(own) <= {event["name"] for event in events}
assert reports["generate"]["cycles"] > 2.5 * predicted["step"]
# All three iterate over the step's own weights, and the step moves none of them.
assert reports["step"]["parameter_bytes"] < 1.05 * alone["parameter_bytes"]
assert predicted["step"] < 1.05 * alone["cycles"], (predicted, alone["cycles"])
mid = run("tile-compile", MODEL, "--entry=prefill,step,generate", "--tiles=7", "--emit=mid", "-o=-")
assert mid.count("mid.repeat 4 ") == 3 * mid.count("func.func")

package = Path("p.ipuexe").read_bytes()
compile("prefill,scale,step,generate", "--tiles=7", "--plan=plan.json")
assert Path("p.ipuexe").read_bytes() == package

# The half is planned first, and the layers are written out.
for entry in compile("half,prefill", "--tiles=4"):
    assert check(entry)["parameter_bytes"] < 1.1 * alone["parameter_bytes"]

# Scales are shared with the weights, even by an entry point that has no sample.
for scales in ["--fp8-scale=-6"], ["--calibrate=prefill.npz", "--weights=weights.npz"]:
    for entry in compile("prefill,step", "--tiles=4", "--precision=fp8", *scales):
        assert check(entry)["parameter_bytes"] < 0.6 * alone["parameter_bytes"], scales

run("tile-compile", MODEL, "--entry=image", "--tiles=8", "-o", "p.ipuexe")
alone = call("image", "--random-inputs", "--check", MODEL)
predicted = compile("images,image", "--tiles=8")
assert predicted["image"] < 1.05 * alone["cycles"], (predicted, alone["cycles"])
for entry in predicted:
    report = call(entry, "--random-inputs", "--check", MODEL)
    assert report["parameter_bytes"] == alone["parameter_bytes"]
