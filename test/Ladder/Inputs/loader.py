"""The stand-in for the peer's loader, on a card that may have quirks."""

import argparse
import re
import struct
import subprocess
import sys
from pathlib import Path

parser = argparse.ArgumentParser()
parser.add_argument("--f8-flags", help="the card's own; others stop it")
parser.add_argument("--flip", help="a rung and an offset, as echo:8, whose low bit comes out wrong")
parser.add_argument("--hang", help="a rung that never ends")
parser.add_argument("--phase-cycles", type=int, help="what a phase takes more than is simulated")
given, command = parser.parse_known_args()
package = Path(command[1])
rung = package.parent.name

if given.hang == rung:
    sys.exit("timed out waiting for the mark")
if given.f8_flags:
    listing = subprocess.check_output(["tile-translate", "--package-to-c600", package], text=True)
    flags = re.findall(r'f8v8hihov4amp [^"]*, (\d+)"', listing)
    if not set(flags) <= set(given.f8_flags.split(",")):
        sys.exit("tile 0 raised an exception")

loader = Path(__file__).parents[2] / "tile-run/Inputs/ipu-stack"
subprocess.run([sys.executable, loader, *command], check=True)
output = package.with_name("run.out")
if given.phase_cycles and rung == "timing":
    launch, loop, phase = struct.unpack("<3I", output.read_bytes())
    output.write_bytes(struct.pack("<3I", launch, loop, phase + given.phase_cycles))
if given.flip and given.flip.startswith(f"{rung}:"):
    data = bytearray(output.read_bytes())
    data[int(given.flip.partition(":")[2])] ^= 1
    output.write_bytes(data)
