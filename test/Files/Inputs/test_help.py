"""--help lists our options and not LLVM's, and its examples work."""

import re
import unittest

import numpy as np
from fixture import COMPILE, W, X, encode_safetensors, prepare, run, write

# An option of ours, for each tool.
OWN = {
    "tile-compile": "--tile-mapping",
    "tile-run": "--dump-memory",
    "tile-opt": "--linalg-to-c600-pipeline",
    "tile-translate": "--package-to-rows-json",
}

PRODUCT = """
func.func @main(%x: tensor<4x16xf16>, %w: tensor<16x8xf16> {mid.parameter, mid.name = "w"})
    -> tensor<4x8xf16> {
  %zero = arith.constant dense<0.0> : tensor<4x8xf16>
  %y = linalg.matmul ins(%x, %w : tensor<4x16xf16>, tensor<16x8xf16>)
                     outs(%zero : tensor<4x8xf16>) -> tensor<4x8xf16>
  return %y : tensor<4x8xf16>
}"""


def get_help(tool, flag="--help"):
    return run(f"{tool} {flag}").stdout.decode()


class Help(unittest.TestCase):
    def test_only_ours_are_listed(self):
        for tool, option in OWN.items():
            text = get_help(tool)
            self.assertIn(option, text)
            # tile-opt also has a line for each of our passes, and for each of their options.
            self.assertLess(len(re.findall(r"^(?! {6}).*\n", text, re.MULTILINE)), 70)
            self.assertNotIn("--x86-asm-syntax", text)
            self.assertIn("--x86-asm-syntax", get_help(tool, "--help-hidden"))
            self.assertRegex(get_help(tool, "--version"), r"^Tilestack \d")
        self.assertNotIn("--canonicalize", get_help("tile-opt"))
        self.assertIn("--canonicalize", get_help("tile-opt", "--help-hidden"))

    def test_examples(self):
        prepare()
        write("model.mlir", PRODUCT)
        write("w.safetensors", encode_safetensors("F64", W))
        np.savez("w.npz", X, w=W)
        run("tile-universe law > law.mlir")
        run(f"{COMPILE} model.mlir --emit=c600 -o c600.mlir")
        for tool in OWN:
            examples = re.findall(rf"^  ({tool} .*)", get_help(tool), re.MULTILINE)
            self.assertGreaterEqual(len(examples), 4)
            for example in examples:
                # The model is small, and so is the time.
                small = example.replace("4x92x4/4x1 --grid auto", "1x1x1")
                run(small.replace("--autotune 60", "--autotune 0.01"))


unittest.main()
