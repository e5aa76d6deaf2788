"""Chooses the options of tile-compile for a random model."""

import json
import math
import random
import re
from collections.abc import Iterator
from pathlib import Path

# With more of a GEMM on one tile, a grid might rightly be refused for lack of room.
MOST_PINNED_ELEMENTS = 50_000
GEMM = re.compile(r"mid\.(?:gemm|conv) .* : tensor<([\dx]+)x(f\d+)>, tensor<([\dx]+)x")
ATTENTION = re.compile(
    r"mid\.attention .*gemm_numbers = array<i64: (\d+), (\d+)>.* : tensor<(\d+)x(\d+)x(\d+)x"
    r"f16>, .*, tensor<\d+x(\d+)x(\d+)xf16> ->"
)
JOINT = re.compile(
    r"mid\.joint_gemm .*gemm_numbers = array<i64: ([\d, ]+)>.* : "
    r"tensor<(\d+)x(\d+)x(f\d+)>, \[(.*)\]"
)
# How much of the inner dimension the kernel takes at a time.
GRAINS = dict(f8=32, f16=16, f32=8)


def pick_tiles(rng: random.Random, model_bytes: int) -> int:
    """Mostly few, because the time grows with them, and for a large model often barely enough."""
    if model_bytes > 300_000 and rng.random() < 0.5:
        return math.ceil(model_bytes / rng.uniform(100_000, 500_000))
    low, high = rng.choices([(1, 8), (9, 64), (65, 1471), (1472, 1472)], [55, 38, 4, 3])[0]
    return round(math.exp(rng.uniform(math.log(low), math.log(high))))


def pick_mapping(rng: random.Random, tiles: int, path: Path) -> str:
    path.write_text(json.dumps(rng.sample(range(tiles), tiles)))
    return f"--tile-mapping={path}"


def pick_grid(rng: random.Random, tiles: int, sizes: tuple[int, ...], element: str) -> str:
    """A grid that docs/planner.md allows for a GEMM of these batch, rows, inner and columns."""
    _, rows, inner, columns = sizes
    swapped, packed = rng.random() < 0.25, rng.random() < 0.25 and element == "f16"
    units = [16 if packed else 2, 16][:: -1 if swapped else 1]
    counts, slots_each = [], []
    for extent, unit in zip([rows, columns], units, strict=True):
        slots = -(-extent // unit)
        counts.append(rng.randint(1, min(4, slots, tiles)))
        slots_each.append(-(-slots // counts[-1]))
        tiles //= counts[-1]
    panels = -(-inner // GRAINS[element])
    blocks = -(-panels // -(-panels // rng.randint(1, min(5, tiles))))
    sides = [slots * unit for slots, unit in zip(slots_each, units, strict=True)]
    operands = sum(sides) * max(inner / blocks, 32)
    if sizes[0] * max(operands, math.prod(sides)) > MOST_PINNED_ELEMENTS:
        return "auto"
    a = rng.randint(1, min(blocks, slots_each[0]))
    b = rng.randint(1, min(blocks // a, slots_each[1]))
    pair = f"/{a}x{b}" * (rng.random() < 0.7)
    variants = "+rows-first" * (rng.random() < 0.3) + "+swapped" * swapped + "+packed" * packed
    return f"{counts[0]}x{counts[1]}x{blocks}{pair}{variants}"


def list_gemms(mid: str) -> Iterator[tuple[tuple[int, ...], str]]:
    """The batch, rows, inner and columns of each GEMM of an imported model, and its type. For a
    convolution they are the groups, the pixels, and the channels and columns of one group."""
    for gemm in GEMM.finditer(mid):
        lhs, rhs = ([int(n) for n in gemm[group].split("x")] for group in (1, 3))
        sizes = math.prod(lhs[:-2]), *lhs[-2:], rhs[-1]
        if gemm[0].startswith("mid.conv"):
            groups = lhs[-1] // rhs[-2]
            sizes = groups, math.prod(lhs[:-1]), rhs[-2], rhs[-1] // groups
        yield sizes, "f8" if "fp8_scale" in gemm[0] else gemm[2]


def pick_grids(rng: random.Random, tiles: int, mid: str) -> list[str]:
    grids = []
    for line, gemm in zip(GEMM.finditer(mid), list_gemms(mid), strict=True):
        grid = pick_grid(rng, tiles, *gemm) if rng.random() < 0.8 else "auto"
        is_refused = line[0].startswith("mid.conv") and re.search("swapped|packed", grid)
        grids.append("auto" if is_refused else grid)
    return grids


def share_grids(rng: random.Random, tiles: int, joined: str) -> list[str]:
    """A grid for each group of GEMMs that run as one, which the narrowest would allow alone."""
    # A shorter list might be whole for another way to roll the layers, and be taken for that.
    lists = re.findall(r"gemm_numbers = array<i64: (.*?)>", joined)
    grids = ["auto"] * len({number for numbers in lists for number in numbers.split(", ")})
    for joint in JOINT.finditer(joined):
        numbers = [int(n) for n in joint[1].split(",")]
        widths = [int(n) for n in re.findall(r"x(\d+)xf", joint[5])]
        sharers = len(widths) if tiles >= len(widths) and rng.random() < 0.5 else 1
        # The batch stands for the other members, which need room too.
        sizes = -(-sum(widths) // min(widths)), int(joint[2]), int(joint[3]), min(widths)
        grid = pick_grid(
            rng, tiles // sharers, sizes, "f8" if "fp8_scale" in joint[0] else joint[4]
        )
        if grid == "auto" or "packed" in grid:
            continue
        rows, columns, rest = grid.split("x", 2)
        if sharers > 1:
            rest = re.sub(r"/\d+x\d+", "", rest)
        grid = f"{rows}x{int(columns) * sharers}x{rest}+{'abreast' if sharers > 1 else 'zipped'}"
        grids[rng.choice(numbers)] = grid
    return grids


def pick_streamed_grid(rng: random.Random, tiles: int, sizes: list[int]) -> str:
    """A grid that docs/attention.md allows for these batch, queries, depth, keys and columns."""
    batch, queries, depth, keys, columns = sizes
    swapped = rng.random() < 0.5
    blocks = rng.randint(1, min(4, tiles, -(-queries // 16) if swapped else queries))
    rounds = rng.randint(1, min(3, -(-keys // 32)))
    most = -(-keys // 32) // rounds if rounds > 1 else -(-keys // 16)
    ranges = rng.randint(1, min(5, tiles // blocks, most))
    sides = queries / blocks + 16, keys / ranges + 32
    matrices = -(-batch // (tiles // (blocks * ranges)))
    if matrices * (sum(sides) * (depth + columns + 32) + math.prod(sides)) > MOST_PINNED_ELEMENTS:
        return "auto"
    variants = "+rows-first" * (rng.random() < 0.5) + "+swapped" * swapped
    return f"{blocks}x{ranges}x{rounds}{variants}+streamed"


def stream_attention(rng: random.Random, tiles: int, raised: str, grids: list[str]) -> None:
    """Replaces the grids of each attention. Small ones would seldom stream of their own accord."""
    for attention in ATTENTION.finditer(raised):
        first, second, *sizes = map(int, attention.groups())
        grids += ["auto"] * (max(first, second) + 1 - len(grids))
        grids[first] = grids[second] = pick_streamed_grid(rng, tiles, sizes)


def count_padding(sizes: tuple[int, ...], element: str) -> int:
    """The fewest elements that the kernel's panels add to a GEMM's operands and result."""
    batch, rows, inner, columns = sizes

    def count(rows: int, inner: int, columns: int) -> int:
        return batch * (rows * inner + inner * columns + rows * columns)

    deep = inner + -inner % GRAINS[element]
    padded = min(count(m, deep, n + -n % 16) for m, n in [(rows, columns), (columns, rows)])
    return padded - count(rows, inner, columns)
