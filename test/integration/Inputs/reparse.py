"""reparse.py OPTIONS MODEL OUTPUT

Runs linalg-to-c600-pipeline{OPTIONS} one pass at a time, each in a process of
its own that parses what the last one printed, and writes the package.
"""

import re
import subprocess
import sys

options, model, output = sys.argv[1:]


def split_passes(pipeline):
    """Yields each pass of a textual pipeline, wrapped in its anchors."""
    anchors = []
    for name, settings, opens, closes in re.findall(
        r"([\w.-]+)(\{.*?\}(?=[,)]))?(\(?)(\)*)", pipeline
    ):
        if opens:
            anchors.append(name + "(")
        else:
            yield "".join(anchors) + name + settings + ")" * len(anchors)
        del anchors[len(anchors) - len(closes) :]


dump = subprocess.run(
    ["tile-opt", f"--linalg-to-c600-pipeline={options}", "--dump-pass-pipeline"],
    input="",
    capture_output=True,
    text=True,
    check=False,
).stderr
pipeline = re.sub(r"\s*\n\s*", "", dump[dump.index("builtin.module(") : dump.index("\n)") + 2])

source, ir = model, None
for one in split_passes(pipeline):
    print(one)
    command = ["tile-opt", source, f"--pass-pipeline={one}", "--mlir-print-debuginfo"]
    source, ir = "-", subprocess.run(command, input=ir, stdout=subprocess.PIPE, check=True).stdout
subprocess.run(["tile-translate", "--c600-to-package", "-o", output], input=ir, check=True)
