"""Changes the files of two pipelines in many ways, and loads each. The second has entry points."""

import json
import subprocess
import sys
import zipfile
from pathlib import Path


def unpack(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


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


def rewire(message, card, side, ports):
    edit(message, lambda m: m["cards"][card].update({side: ports}))


whole, members = Path(sys.argv[1]).read_bytes(), unpack(sys.argv[1])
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
edit("card 1 gives link 1, which no later card takes", lambda m: m["cards"].pop())
rewire("card 2 gives link 7, which no later card takes", 2, "results", ["link 7"])
rewire("the model has result 1, but no card gives result 0", 2, "results", ["result 1"])
rewire("card 2: its package has no tensor for result 1", 2, "results", ["result 0", "result 1"])
_, *others = json.loads(members["pipeline.json"])["cards"][0]["arguments"]
rewire("but no card takes argument 0", 0, "arguments", ["argument 999", *others])

members = unpack(sys.argv[2])
rewire("card 1: it takes argument 0 twice", 1, "arguments", ["argument 0", "argument 0", "link 0"])
edit(
    "it has argument 2 in entry point 'layers', which", lambda m: m["entries"][0]["arguments"].pop()
)
edit("it has result 1 in entry point 'layers', which", lambda m: m["entries"][0]["results"].pop())
edit("two entry points are named 'layers'", lambda m: m["entries"].append(m["entries"][0]))
