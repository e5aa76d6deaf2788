"""Runs a package on arrays, in the current folder."""

import subprocess

import numpy as np


def run_package(package, inputs, *flags):
    files = []
    for number, values in enumerate(inputs):
        np.save(f"in{number}.npy", values)
        files.append(f"--input=in{number}.npy")
    command = ["tile-run", package, *files, *flags]
    return subprocess.run(command, capture_output=True, text=True, check=False)
