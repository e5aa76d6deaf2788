"""Writes the files of data.mlir as users save them, or checks a result."""

import json
import struct
import sys
from pathlib import Path

import numpy as np

random = np.random.default_rng(1)
x = random.normal(size=(5, 24))
w = random.normal(size=(24, 20)).astype(np.float16)


def save_safetensors(path, name, dtype, shape, data):
    entry = {"dtype": dtype, "shape": shape, "data_offsets": [0, len(data)]}
    header = json.dumps({"__metadata__": {"format": "pt"}, name: entry}).encode()
    Path(path).write_bytes(struct.pack("<Q", len(header)) + header + data)


def write():
    np.save("x.npy", x.astype(np.float16))
    np.save("w.npy", w)
    np.save("x é.npy", np.asfortranarray(x.astype(">f8")))
    np.savez_compressed("w.npz", w=w.astype(np.float32), unrelated=np.array(["text"]))
    save_safetensors("w.safetensors", "w", "F16", w.shape, w.tobytes())

    np.save("transposed.npy", x.T)
    np.save("complex.npy", x.astype(complex))
    np.save("huge.npy", np.where(np.arange(24) == 3, 1e6, x))
    save_safetensors("other.safetensors", "v", "F16", w.shape, w.tobytes())
    save_safetensors("short.safetensors", "w", "F32", w.shape, w.tobytes())
    save_safetensors("odd.safetensors", "w", "F4", w.shape, w.tobytes())
    Path("cut.safetensors").write_bytes(Path("w.safetensors").read_bytes()[:-1])


def check(path):
    y = np.load(path)
    assert y.dtype == np.float16
    np.testing.assert_allclose(y, x @ w, atol=0.02)


if len(sys.argv) > 1:
    check(sys.argv[1])
else:
    write()
