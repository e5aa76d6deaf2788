"""Makes host calls on seeded random bindings, through packed files alone."""

import json
import random
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

SCHEMA = sys.argv[1]


def run(*command, data=None):
    return subprocess.run(command, input=data, stdout=subprocess.PIPE, check=True).stdout


class Card:
    def __init__(self, tiles):
        self.free = dict.fromkeys(tiles, 0x60000)
        self.lines = []

    def scatter(self, sizes):
        """Gives slices of these sizes places on random tiles, with and without gaps."""
        slices, offset = [], 0
        for size in sizes:
            tile = random.choice(list(self.free))
            slices.append((size, offset, tile, self.free[tile]))
            self.free[tile] += -(-size // 4) * 4 + random.choice([0, 4, 28, 32, 200])
            offset += size
        return slices

    def bind(self, role, slices, position=None):
        size = sum(size for size, *_ in slices)
        self.lines += [
            f'c600.binding {role} "x" : i8, #mid.view<[{size}]> ->',
            f"tensor<{size}xi8, #mid.layout<[[{size}]], row_major, tiles [0]>>",
            "{" if position is None else f"position {position} {{",
            *("{} bytes from {} on tile {} at {}".format(*each) for each in slices),
            "}",
        ]
        return random.randbytes(size)

    def build(self):
        for tile, end in self.free.items():
            data = f"c600.segment data at 0x60000 size {end - 0x60000 + 4}"
            self.lines.append(f"c600.tile {tile} entry 0x4C010 {{ {data} c600.program {{}} }}")
        text = "\n".join(self.lines).encode()
        linked = run("tile-opt", "--c600-plan-host", "--c600-link", data=text)
        run("tile-translate", "--c600-to-package", "-o", "p.ipuexe", data=linked)
        check_as_loader()
        return linked.decode()


def check_slices(call, direction, pages):
    slices, ends = call[direction + "s"], call[direction + "BatchEnds"]
    assert all(int(s["pageOffset"]) + int(s["size"]) <= pages[s["page"]] for s in slices)
    assert all(a < b for a, b in pairwise([0, *ends])) and [0, *ends][-1] == len(slices)
    return len(ends)


def check_as_loader():
    convert = "capnp", "convert", "binary:json", "--short", SCHEMA, "Application"
    package = json.loads(run(*convert, data=Path("p.ipuexe").read_bytes()))
    keys = "schemaVersion", "target", "tileMemoryBase", "tileMemorySize"
    assert [package[key] for key in keys] == [5, "ipu21", 0x4C000, 0x9C000]
    assert [tile["physicalTile"] for tile in package["tiles"]] == list(range(1472))
    for tile in package["tiles"]:
        spans = sorted((s["address"], s["address"] + s["memorySize"]) for s in tile["segments"])
        assert spans[0][0] == 0x4C010 and spans[-1][1] <= 0xE7BB0
        assert all(a[1] <= b[0] for a, b in pairwise(spans))
        assert all(len(s.get("data", [])) <= s["memorySize"] for s in tile["segments"])
    names = [b["name"] for key in ("inputs", "outputs", "weights") for b in package[key]]
    assert all(names) and len(set(names)) == len(names) > 1
    exchange = package["hostExchange"]
    pages = {page["index"]: int(page["size"]) for page in exchange["pages"]}
    assert (exchange["startupMark"], exchange["attachOrder"], pages[0]) == (23, [0, 1], 4096)
    for call in exchange["calls"]:
        batches = check_slices(call, "input", pages) + check_slices(call, "output", pages)
        assert (call["phases"], call["invocations"], call["command"]) == (2 * batches, 1, 0)


def call(numbers, order, inputs):
    """Makes the calls in `order`, and returns the output of each name's last."""
    command = ["tile-run", "p.ipuexe", "--host-calls=" + ",".join(order)]
    for name in set(order):
        number = numbers.index(name).to_bytes(4, "little")
        Path(name + ".in").write_bytes(number + inputs.get(name, b""))
        command.append(f"--host-input={name}={name}.in")
    given = {name for name in order if name.startswith(("run", "read"))}
    run(*command, *(f"--host-output={name}={name}.out" for name in given))
    return {name: Path(name + ".out").read_bytes() for name in given}


def draw_sizes(count):
    choices = 1, 3, 4, 60, 64, 68, 1022, 4092, 4096, 4100, 9001
    return [random.choice(choices) for _ in range(count)]


def check_ordinary(tiles, sizes):
    card = Card(tiles)
    inputs, weights = card.scatter(sizes), card.scatter(sizes)
    x, w = card.bind("input", inputs, 0), card.bind("parameter", weights, 1)
    card.bind("output", weights, 0)
    card.bind("output", inputs, 1)
    linked = card.build()
    order = ["initialize", "run", "initialize", "run", "run"]
    assert call(["run", "initialize"], order, {"initialize": w, "run": x}) == {"run": w + x}
    return linked


def check_entries_and_state(tiles):
    card = Card(tiles)
    card.lines += [
        'mid.entry_point "a" arguments [0, 2] results [0]',
        'mid.entry_point "b" arguments [1, 2] results [1, 2]',
    ]
    weights, state = [], []
    for size in draw_sizes(30):
        weights += [(size, sum(s[0] for s in weights), *card.scatter([size])[0][2:])]
        state += [(8, 8 * len(state), *card.scatter([8])[0][2:])]
    # The entries' inputs share memory.
    start = dict(card.free)
    small = card.scatter([6, 40, 3])
    ends, card.free = card.free, start
    large = card.scatter(draw_sizes(20))
    card.free = {tile: max(end, card.free[tile]) for tile, end in ends.items()}
    a, b = card.bind("input", small, 0), card.bind("input", large, 1)
    w, s = card.bind("parameter", weights, 2), card.bind("state", state)
    for position, slices in enumerate([small, large, weights]):
        card.bind("output", slices, position)
    card.build()
    numbers = ["run_a", "run_b", "initialize", "write_state", "read_state"]
    order = ["write_state", "initialize", "run_b", "write_state", "run_a", "run_b", "read_state"]
    inputs = {"run_a": a, "run_b": b, "initialize": w, "write_state": s}
    assert call(numbers, order, inputs) == {"run_a": a, "run_b": b + w, "read_state": s}


random.seed(1)
check_ordinary(random.sample(range(1472), 40), draw_sizes(150))
# A range longer than a table's entry can say.
check_ordinary([1471], [140_001])
# More ranges than the runtime's state has room for.
assert "segment tables" in check_ordinary([0, 2], [12] * 1200)
for tiles in [0], [0, 1408], random.sample(range(1472), 60):
    check_entries_and_state(tiles)
