"""Changes the file of a pipeline in many ways, and loads each."""

import json
import subprocess
import sys
import zipfile
from pathlib import Path

whole = Path(sys.argv[1]).read_bytes()
with zipfile.ZipFile(sys.argv[1]) as archive:
    members = {name: archive.read(name) for name in archive.namelist()}


def expect(message):
    run = subprocess.run(["tile-run", "changed", "--describe"], capture_output=True, text=True)
    assert run.returncode == (1 if message else 0) and message in run.stderr, (message, run.stderr)


def pack(message, changes, folder=""):
    with zipfile.ZipFile("changed", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in (members | changes).items():
            if data is not None:
                archive.writestr(folder + name, data)
    expect(message)


def edit(message, change):
    manifest = json.loads(members["pipeline.json"])
    change(manifest)
    pack(message, {"pipeline.json": json.dumps(manifest)})


pack("", {}, folder="model/")
pack("not a pipeline of packages", {"pipeline.json": None})
pack("pipeline.json: ", {"pipeline.json": "{"})
pack("card1.ipuexe: the archive has no such file", {"card1.ipuexe": None})
pack("card2.ipuexe: the package is truncated", {"card2.ipuexe": members["card2.ipuexe"][:4096]})
edit("it has version 2", lambda m: m.update(tilestack_pipeline=2))
edit("expected from 2 to 64 cards", lambda m: m.update(cards=[]))
edit("not 'lnk 0'", lambda m: m["cards"][0].update(results=["lnk 0"]))
edit("card 1: no earlier card gives link 0", lambda m: m["cards"][0].update(results=["link 9"]))
edit("card 1: link 0 is given twice", lambda m: m["cards"][1].update(results=["link 0"]))
edit("card 0: its argument 0 is joined to nothing", lambda m: m["cards"][0].update(arguments=[]))
edit(
    "card 0: it has no entry points",
    lambda m: m.update(entries=[{"name": "a", "arguments": [], "results": []}]),
)
Path("changed").write_bytes(whole[: len(whole) // 2])
expect("the archive is damaged or cut short")
