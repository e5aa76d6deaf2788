"""What the tests of files share: a small model, its inputs, and ways to run a tool."""

import json
import resource
import shlex
import struct
import subprocess
from pathlib import Path

import numpy as np

MODEL = Path(__file__).with_name("model.mlir")
PROBLEM = Path(__file__).parents[3] / "docs/examples/exchange_problem.json"

# Powers of two, which every type of float holds.
X = 2.0 ** (np.arange(64).reshape(4, 16) % 3)
W = 2.0 ** (np.arange(128).reshape(16, 8) % 5 - 2)
KEPT = np.array([True, False, False, True])
COUNT = np.array(7)
Y = 2 * X @ W + COUNT * KEPT[:, None]

COMPILE = "tile-compile --tiles 4"
RUN = "tile-run package --input x.npy kept.npy count.npy"


def run(command, status=0, **limits):
    """Runs a line of bash, under resource limits such as `FSIZE=100`."""

    def limit():
        for name, value in limits.items():
            resource.setrlimit(getattr(resource, f"RLIMIT_{name}"), (value, value))

    done = subprocess.run(
        ["bash", "-o", "pipefail", "-c", command],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        preexec_fn=limit,
        check=False,
    )
    assert done.returncode == status, f"{command}: {done.returncode}, {done.stderr[:2000]}"
    return done


def refuse(command, message, **limits):
    errors = run(command, status=1, **limits).stderr.decode()
    assert message in errors, f"{command}: {errors[:2000]}"


def write(name, data):
    """Returns the name as bash takes it."""
    Path(name).write_bytes(data.encode() if isinstance(data, str) else data)
    return shlex.quote(name)


def encode_safetensors(dtype, array):
    entry = {"dtype": dtype, "shape": array.shape, "data_offsets": [0, array.nbytes]}
    header = json.dumps({"__metadata__": {"format": "pt", "note": "é"}, "w": entry}).encode()
    return struct.pack("<Q", len(header)) + header + array.tobytes()


def prepare():
    """Writes clean files to the current folder, and compiles the model."""
    write("model.mlir", MODEL.read_text())
    write("problem.json", PROBLEM.read_text())
    np.save("x.npy", X.astype(np.float32))
    np.save("kept.npy", KEPT)
    np.save("count.npy", COUNT.astype(np.int32))
    np.savez("w.npz", w=W.astype(np.float32))
    run(f"{COMPILE} model.mlir -o package --save-plan plan.json")
