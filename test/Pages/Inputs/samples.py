"""Reads and writes .capnp profiles through Cap'n Proto's own tool."""

import json
import subprocess
from pathlib import Path

LIB = Path(__file__).parents[3] / "lib"


def convert(direction, data):
    schema = [f"-I{LIB / 'Package'}", LIB / "Profile/Profile.capnp", "Profile"]
    return subprocess.check_output(["capnp", "convert", direction, *schema], input=data)


def read_profile(path):
    return json.loads(convert("binary:json", Path(path).read_bytes()))


def write_profile(path, profile):
    Path(path).write_bytes(convert("json:binary", json.dumps(profile).encode()))


def get_weight(sample):
    metadata = {pair["name"]: pair["value"] for pair in sample["step"].get("metadata", [])}
    return int(metadata.get("executions", 1))


def add_up(samples, kind, kernel=None):
    """The cycles of all executions of the samples of one kind."""
    return sum(
        (sample["endCycle"] - sample["startCycle"]) * get_weight(sample)
        for sample in samples
        if sample["step"]["kind"] == kind and kernel in (None, sample["step"].get("kernel"))
    )
