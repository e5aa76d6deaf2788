"""Runs a page's `console` blocks, and compares their output with the page's."""

import re
import subprocess
import sys
from pathlib import Path

root, tools = Path(sys.argv[1]).parents[1], sys.argv[2]
page = Path(sys.argv[1]).read_text()
steps = 0
for kind, block in re.findall(r"^```(console|diff|mlir)\n(.*?)^```", page, re.M | re.S):
    law = Path("mine.mlir")
    if kind == "diff":
        old, new = ("".join(re.findall(rf"^[ {sign}](.*\n)", block, re.M)) for sign in "-+")
        assert old in law.read_text(), old
        law.write_text(law.read_text().replace(old, new))
    elif kind == "mlir":
        law.write_text(law.read_text() + block)
    for command, expected in re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", block, re.M):
        command = command.replace("python3", sys.executable)
        command = re.sub(r"^(utils/\S+)", rf"{sys.executable} {root}/\1 --tools {tools}", command)
        output = subprocess.run(command, shell=True, check=True, capture_output=True, text=True)
        assert expected.strip() in output.stdout, (command, output.stdout)
        steps += 1
assert steps >= 2
