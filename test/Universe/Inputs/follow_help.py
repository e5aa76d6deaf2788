"""Runs the examples of each --help, on a small universe."""

import re
import subprocess
from pathlib import Path

done = set()
for name in ["", "law", "run", "ensemble", "dipoles", "replay", "verify", "view"]:
    text = subprocess.check_output(f"tile-universe {name} --help", shell=True, text=True)
    assert re.findall(r"^(\w+) [Oo]ptions:", text, re.M) in (["Generic"], ["Generic", "Universe"])
    examples = re.findall(r"^  (tile-universe .*)", text, re.M)
    assert any(example.startswith(f"tile-universe {name}") for example in examples), name
    for example in examples:
        if example not in done:
            small = re.sub(r"--level \d", "--level 0 --sweeps 12 --no-observers", example)
            if " dipoles " in example:
                small = small.replace("--no-observers", "--frozen-sweeps 12")
            subprocess.run(small, shell=True, check=True)
            done.add(example)
assert Path("records/records/sweep_000011.npz").exists()
