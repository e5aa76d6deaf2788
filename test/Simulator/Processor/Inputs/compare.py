"""Runs every case below some folders in `tile-run --code` and in the reference interpreter.

    compare.py RUN-CODE FOLDER...

Both must print the same cycles and the same last line, and leave the same bytes in SRAM.
"""

import json
import subprocess
import sys
from collections import Counter
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType

SRAM_BEGIN, SRAM_END = 0x4C000, 0xE8000


def load(path: str) -> ModuleType:
    module = ModuleType("reference")
    module.__file__ = path
    SourceFileLoader(module.__name__, path).exec_module(module)
    return module


def get_verdict(lines: list[str]) -> list[str]:
    """Notes are in each tool's own words, so only their presence counts."""
    return ["note" if x.startswith("note") else x for x in lines if not x.startswith("0x")]


def compare(reference: ModuleType, path: Path) -> str:
    """Returns the rule that the case broke, or OK."""
    case = json.loads(path.read_text())
    lines = reference.run_case(case, dumps=[(SRAM_BEGIN, SRAM_END - SRAM_BEGIN)])
    sram = {"address": SRAM_BEGIN, "hex": lines[-2].split()[1]}
    case["expect"] = [*case.get("expect", []), sram]
    command = ["tile-run", "--code", "-"]
    text = json.dumps(case)
    ours = subprocess.run(command, input=text, text=True, capture_output=True, check=False)
    found, wanted = get_verdict(ours.stdout.splitlines()), get_verdict(lines)
    if found != wanted or ours.returncode != int(wanted[-1] != "OK"):
        sys.exit(f"{path}: {found} with status {ours.returncode}, not {wanted}\n{ours.stderr}")
    return "OK" if wanted[-1] == "OK" else wanted[-1].split()[1]


def main() -> None:
    reference = load(sys.argv[1])
    paths = sorted(path for folder in sys.argv[2:] for path in Path(folder).rglob("*.json"))
    counts = Counter(compare(reference, path) for path in paths)
    for verdict, count in sorted(counts.items()):
        print(verdict, count)


if __name__ == "__main__":
    main()
