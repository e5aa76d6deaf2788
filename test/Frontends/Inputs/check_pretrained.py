"""Runs the examples in the given folder, and judges what they leave in their variables."""

import runpy
import sys

import numpy as np


def get_cosine(actual, expected):
    actual, expected = (np.asarray(array, float).ravel() for array in (actual, expected))
    return actual @ expected / np.linalg.norm(actual) / np.linalg.norm(expected)


def check(program, actual, expected, least_cosine):
    cosine = get_cosine(actual, expected)
    unmeasured = program.report["unmeasured_cycles"] / program.report["cycles"]
    print(f"cosine {cosine:.6f}, unmeasured {unmeasured:.1%}")
    assert cosine >= least_cosine
    assert unmeasured < 0.1


minilm = runpy.run_path(f"{sys.argv[1]}/minilm.py")
for embedding, expected in zip(minilm["embeddings"], minilm["expected"], strict=True):
    check(minilm["program"], embedding, expected, 0.999)

ways_in = runpy.run_path(f"{sys.argv[1]}/ways_in.py")
for program, hidden in ways_in["results"].values():
    check(program, hidden, ways_in["expected"], 0.9999)

vit = runpy.run_path(f"{sys.argv[1]}/vit.py")
assert any(scale is not None for scale in vit["fp8"].compile_report["fp8_scales"])
for program, least_cosine in (vit["f16"], 0.999), (vit["fp8"], 0.99):
    logits = program(vit["cat"])
    check(program, logits, vit["expected"], least_cosine)
    assert logits.argmax() == vit["expected"].argmax()

resnet = runpy.run_path(f"{sys.argv[1]}/resnet.py")
assert any(scale is not None for scale in resnet["fp8"].compile_report["fp8_scales"])
for program, least_cosine in (resnet["f16"], 0.999), (resnet["fp8"], 0.99):
    logits = program(resnet["images"])
    check(program, logits, resnet["expected"], least_cosine)
    assert logits.argmax(1).tolist() == resnet["expected"].argmax(1).tolist()
