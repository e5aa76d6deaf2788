#!/usr/bin/python3
"""Follows the guides to adding a kernel and a pass in a fresh clone, and then the README."""

import argparse
import subprocess
import tempfile

from harness import ROOT

GUIDES = ["docs/adding-a-kernel.md", "docs/adding-a-pass.md"]


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    with tempfile.TemporaryDirectory() as folder:
        clone = f"{folder}/tilestack"
        subprocess.run(["git", "clone", "--quiet", ROOT, clone], check=True)
        for guide in GUIDES:
            subprocess.run(["git", "apply", guide], cwd=clone, check=True)
        subprocess.run(["utils/build", "tile-reference"], cwd=clone, check=True)
        subprocess.run(["utils/run-demo"], cwd=clone, check=True)
        subprocess.run(["utils/run-tests"], cwd=clone, check=True)


if __name__ == "__main__":
    main()
