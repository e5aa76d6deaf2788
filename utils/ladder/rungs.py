"""The rungs of the ladder: what each runs, what it must give, and what it newly assumes."""

import subprocess
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]

Array = NDArray[Any]


@dataclass
class Trial:
    """A program with its arguments. Only one without `options` is at the exchange level."""

    source: str
    arguments: Sequence[Array]
    # Nothing, if only the simulator can say.
    expected: Array | None
    options: Sequence[str] | None = None
    # What the package must hold, as it is disassembled, for the rung to try what it claims.
    uses: Sequence[str] = ()


@dataclass
class Rung:
    name: str
    make: Callable[[Path], Trial]
    assumptions: Sequence[str]
    # The relative L2 error by which a card may differ, where it may round otherwise.
    tolerance: float = 0
    # The type whose AMP flags it finds.
    probes: str | None = None
    # For each word of a result that counts cycles, how many fewer a card may take.
    slack: Sequence[int] = ()


def draw_words(count: int) -> Array:
    return np.random.default_rng(0).integers(-(2**31), 2**31, count, np.int32)


def draw_small(*shape: int) -> Array:
    """Whole numbers whose products and sums no type or order of the card's would round."""
    return np.random.default_rng(shape).integers(-2, 3, shape).astype(np.float32)


def read(name: str) -> str:
    return (HERE / f"{name}.mlir").read_text()


def make_echo(name: str, count: int, _: Path) -> Trial:
    words = draw_words(count)
    return Trial(read(name), [words], words)


def make_exchange(_: Path) -> Trial:
    words = draw_words(130)
    return Trial(read("exchange"), [words], np.roll(words, 65))


def make_multicast(_: Path) -> Trial:
    words = draw_words(256)
    return Trial(read("multicast"), [words], np.tile(words, (6, 1)), uses=["pair_mux"])


def make_vector(_: Path) -> Trial:
    x, y = draw_small(2, 4096)
    return Trial(read("vector"), [x, y], x * y + x, ["--tiles=4"], uses=["rpt", "f32v2mul"])


def make_overflow(_: Path) -> Trial:
    largest_half, overflow_flag = 0x7BFF, 4
    return Trial(read("overflow"), [], np.array([largest_half, overflow_flag, 0]))


def make_state(_: Path) -> Trial:
    x = draw_small(4096)
    return Trial(read("state"), [x], x + 3, ["--tiles=92"])


def make_timing(_: Path) -> Trial:
    return Trial(read("timing"), [draw_words(64)], None)


def make_product(
    element: str, sizes: tuple[int, int, int], options: list[str], instruction: str, _: Path
) -> Trial:
    rows, inner, columns = sizes
    x, w = draw_small(rows, inner), draw_small(inner, columns)
    aliases = "".join(
        f"!{name} = tensor<{shape[0]}x{shape[1]}x{element}>\n"
        for name, shape in dict(x=x.shape, w=w.shape, y=(rows, columns)).items()
    )
    return Trial(aliases + read("product"), [x, w], x @ w, options, uses=[instruction])


def make_mlp(_: Path) -> Trial:
    random = np.random.default_rng(0)
    x, up, down = (
        (random.standard_normal(shape, np.float32) / scale).astype(np.float16)
        for shape, scale in [((729, 1152), 1), ((1152, 4304), 34), ((4304, 1152), 66)]
    )
    hidden = x.astype(np.float32) @ up
    hidden *= (1 + np.tanh(0.7978846 * (hidden + 0.044715 * hidden * hidden * hidden))) / 2
    source = (ROOT / "docs/examples/siglip_mlp.mlir").read_text()
    return Trial(source, [x, up, down], hidden @ down, [])


def make_siglip(scratch: Path) -> Trial:
    subprocess.run([sys.executable, ROOT / "utils/write-siglip", scratch], check=True)
    return Trial(
        (scratch / "model.mlir").read_text(),
        [np.load(path, mmap_mode="r") for path in sorted(scratch.glob("[0-9]*.npy"))],
        np.load(scratch / "expected.npy"),
        ["--precision=fp8", "--fp8-scale=-4"],
    )


def make_probe(kind: str, inner: int, options: list[str], instruction: str) -> Rung:
    element = "f32" if kind == "f32" else "f16"
    make = partial(make_product, element, (12, inner, 16), ["--tiles=1", *options], instruction)
    assumption = f"The AMP's phase flags for {kind.upper()}, and its order of rows and columns"
    return Rung(f"probe-{kind}", make, [assumption], probes=kind)


RUNGS = [
    Rung(
        "echo",
        partial(make_echo, "echo", 23552),
        [
            "The boot loader, driver and firmware behave as on the peer's one card",
            "The entry point, and start-up from undefined registers",
            "A program may loop for ever, parked at a host barrier",
            "A call may take two steps of the host for each batch, the last one too",
            "A piece may hold several slices, and bytes that none covers",
            "A host row may share an element with code, and be reached by a branch",
            "A write may be sent from the element of its headers",
            "The supervisor's copy loop, and tables where the peer has stacks",
        ],
    ),
    Rung(
        "idle",
        partial(make_echo, "idle", 3180),
        [
            "Idle tiles may waive one barrier at a time, of any kind",
            "An owner may name tiles while it moves nothing itself",
        ],
    ),
    Rung(
        "weights",
        partial(make_echo, "weights", 8000),
        ["A number in the data may choose the call", "One row may serve all full pieces"],
    ),
    Rung(
        "exchange",
        make_exchange,
        [
            "An internal phase may follow a host phase, and come before one",
            "The latency of a route, and tiles that sit a phase out",
        ],
    ),
    Rung("multicast", make_multicast, ["A paired multicast, with its leaders and followers"]),
    Rung(
        "vector",
        make_vector,
        [
            "The encodings of workers' instructions, bundles and rpt",
            "The floating-point controls that start-up writes, and each worker's block of a table",
        ],
    ),
    Rung(
        "overflow",
        make_overflow,
        [
            "Word 0: a sum that overflows F16 saturates, and stops no tile",
            "Word 1: FP_STS records that",
            "Word 2: a launch clears FP_STS",
        ],
    ),
    Rung(
        "timing",
        make_timing,
        [
            "Word 0: the cycles of a launch",
            "Word 1: a rpt takes six cycles a bundle",
            "Word 2: a phase takes its horizon and 229 to 295 cycles",
        ],
        slack=[0, 0, 295 - 229],
    ),
    Rung(
        "state",
        make_state,
        [
            "A row of the fabric may share an element with code, and store in that of the stacks",
            "Windows of one cycle may follow each other",
        ],
    ),
    make_probe("f16", 16, [], "f16v4hihov4amp"),
    make_probe("f8", 32, ["--precision=fp8", "--fp8-scale=-4"], "f8v8hihov4amp"),
    make_probe("f32", 8, [], "f32sisov2amp"),
    Rung(
        "gemm",
        partial(make_product, "f16", (192, 384, 256), ["--tiles=64"], "f16v4hihov4amp"),
        [
            "Workers keep their m registers from one panel to the next",
            "The rules on banks and elements hold all that can clash",
            "The fabric takes the freedoms of our schedules",
        ],
    ),
    Rung(
        "mlp",
        make_mlp,
        [
            "All tiles at once, in host phases and internal ones",
            "The rounding of the AMP and of tanh",
        ],
        tolerance=0.005,
    ),
    Rung(
        "siglip",
        make_siglip,
        [
            "Repeats, and rows that send from a moving base",
            "The rounding of casts to FP8, and of exp",
            "Memory that is nearly full",
        ],
        tolerance=0.2,
    ),
]
