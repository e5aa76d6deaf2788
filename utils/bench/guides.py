#!/usr/bin/python3
"""Runs and times, in a fresh clone, the manual's commands that are too slow for the tests."""

import argparse
import shlex
import subprocess
import sys
import tempfile

from harness import ROOT, print_header, print_row, read_cpu_seconds

FRONTENDS = "build/frontends/bin/python"

TOPICS = {
    "readme": ["utils/run-demo", "utils/run-tests"],
    "guides": [
        "git apply docs/adding-a-kernel.md",
        "git apply docs/adding-a-pass.md",
        "utils/build tile-reference",
        "utils/run-tests",
    ],
    "installs": ["utils/check-installs"],
    "frontends": [
        "utils/run-tests --frontends",
        f"{FRONTENDS} -m pip install .",
        f"{FRONTENDS} utils/conformance/opinfo.py",
        f"{FRONTENDS} utils/conformance/architectures.py",
        f"{FRONTENDS} utils/conformance/onnx_ops.py",
    ],
    "sanitizers": [
        "utils/run-tests --sanitize=address",
        "utils/run-tests --sanitize=thread",
        "utils/fuzz/readers.py --seconds 60 --jobs 2",
        "utils/fuzz/readers.py passes --seconds 600 --jobs 2",
    ],
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("topics", nargs="+", choices=TOPICS)
    topics = parser.parse_args().topics
    with tempfile.TemporaryDirectory() as folder:
        clone = f"{folder}/tilestack"
        subprocess.run(["git", "clone", "--quiet", ROOT, clone], check=True)
        print_header(["Command"], ["CPU s"])
        for topic in topics:
            for command in TOPICS[topic]:
                start = read_cpu_seconds()
                subprocess.run(shlex.split(command), cwd=clone, stdout=sys.stderr, check=True)
                print_row(f"`{command}`", round(read_cpu_seconds() - start))


if __name__ == "__main__":
    main()
