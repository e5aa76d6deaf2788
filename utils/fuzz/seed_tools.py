"""What the writers of the readers' seeds share."""

import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

# A target, the seed's bytes, and whether they are valid.
Seed = tuple[str, bytes, bool]


def run(*command: str | Path, stdin: bytes = b"") -> bytes:
    return subprocess.run(command, input=stdin, stdout=subprocess.PIPE, check=True).stdout
