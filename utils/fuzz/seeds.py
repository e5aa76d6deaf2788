"""Writes the seeds of each fuzz target to DIR/TARGET, and what they need to DIR/fixtures.

A seed whose name starts with "valid" must be accepted. The tools must be on PATH.
"""

import argparse
import io
import json
import re
import struct
import subprocess
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

ROOT = Path(__file__).resolve().parents[2]

# A target, the seed's bytes, and whether they are valid.
Seed = tuple[str, bytes, bool]

# Each takes the IR from one state that a user may edit to the next.
STAGES = [
    "mid-form-repeat,func.func(mid-split-gemms{tiles=4}),mid-select-grids{tiles=4 finalists=1}",
    "convert-mid-to-exchange,worker.kernel(convert-mid-to-vector,worker-legalize-arithmetic,"
    "convert-vector-to-worker,worker-pipeline-loops,worker-allocate-registers,worker-bundle)",
    "exchange-merge-phases,exchange-place",
    "exchange-search-mapping,exchange-schedule",
    "exchange-refine-placement,exchange-pick-winner",
    "convert-exchange-to-c600",
    "c600-plan-host",
    "c600-encode,c600-link",
]
# The first stage that can take a test's IR, by an op that it has.
FIRST_STAGES = {"c600.": 6, "exchange.": 2, "mid.upload": 1, "mid.": 0}
LAW_PIPELINE = "oph-optimize,oph-lower-to-llvm{level=1}"


def run(*command: str | Path, stdin: bytes = b"") -> bytes:
    return subprocess.run(command, input=stdin, stdout=subprocess.PIPE, check=True).stdout


def split_cases(path: Path) -> Iterator[str]:
    """The parts of a lit test, without their comments."""
    for case in re.split(r"^// ?---.*$", path.read_text(), flags=re.MULTILINE):
        if text := re.sub(r"^\s*//.*\n", "", case, flags=re.MULTILINE).strip():
            yield text + "\n"


def with_pipeline(stages: list[str], ir: bytes) -> bytes:
    return f"// {','.join(stages)}\n".encode() + ir


def from_tests() -> Iterator[Seed]:
    for folder in ("test/Dialect", "test/Conversion"):
        for path in sorted((ROOT / folder).rglob("*.mlir")):
            for case in split_cases(path):
                if re.search(r"\b(linalg|tensor|tosa|scf)\.", case):
                    continue
                yield "syntax", case.encode(), False
                stages = next((STAGES[n:] for op, n in FIRST_STAGES.items() if op in case), None)
                if not path.name.startswith("invalid"):
                    yield "passes", with_pipeline(stages or [LAW_PIPELINE], case.encode()), False
    for path in sorted(ROOT.glob("lib/Universe/**/*.mlir")):
        law = next(split_cases(path)).encode()
        yield "syntax", law, True
        yield "passes", with_pipeline([LAW_PIPELINE], law), True


def from_models() -> Iterator[Seed]:
    for number, model in enumerate(split_cases(ROOT / "test/fuzz/Inputs/models.mlir")):
        ir = model.encode()
        narrowed = [
            "canonicalize",
            "mid-quantize{scale=-4}",
            *STAGES[:5],
            "func.func(exchange-verify)",
        ]
        yield "passes", with_pipeline(narrowed + STAGES[5:], ir), True
        for done in range(len(STAGES) + 1):
            if done > 0:
                ir = run(
                    "tile-opt", f"--pass-pipeline=builtin.module({STAGES[done - 1]})", stdin=ir
                )
            forms = [ir]
            # The generic form can say what no custom parser lets through.
            if number == 1:
                forms.append(run("tile-opt", "--mlir-print-op-generic", stdin=ir))
            for form in forms:
                yield "syntax", form, True
                yield "passes", with_pipeline(STAGES[done:] or ["canonicalize"], form), True
        yield "package", run("tile-translate", "--c600-to-package", stdin=ir), True


def from_compiler(fixtures: Path) -> Iterator[Seed]:
    model, package, plan, mapping, profile = (
        fixtures / name
        for name in ("model.mlir", "model.ipuexe", "plan.json", "mapping.json", "profile.capnp")
    )
    sizes = {"729": "8", "1152": "32", "4304": "48"}
    mlp = (ROOT / "docs/examples/siglip_mlp.mlir").read_text()
    model.write_text(re.sub("|".join(sizes), lambda size: sizes[size[0]], mlp))
    mapping.write_text("[2, 0, 3, 1]\n")
    flags: list[str | Path] = ["--tile-mapping", mapping, "--save-plan", plan]
    run("tile-compile", model, "--tiles=4", *flags, "-o", package)
    run("tile-run", package, "--timing-only", "--profile", profile)
    yield "package", package.read_bytes(), True
    yield "package", (ROOT / "test/Formats/Inputs/package-1001.ipuexe").read_bytes(), True
    with tarfile.open(ROOT / "test/Formats/Inputs/packages-1001.tar.xz") as samples:
        for name in "kernels.ipuexe", "patched.ipuexe":
            if sample := samples.extractfile(name):
                yield "package", sample.read(), True
    yield "mapping", mapping.read_bytes(), True
    yield "plan", plan.read_bytes(), True
    yield "profile", profile.read_bytes(), True

    looped = ROOT / "test/integration/Inputs/looped-mlp.mlir"
    own = fixtures / "problem.json"
    run("tile-compile", looped, "--tiles=4", "--emit=exchange-json", "-o", own)
    for path in (own, ROOT / "docs/examples/exchange_problem.json"):
        rows = run("tile-compile", path, "--emit=rows-json", "-o", "-")
        yield "problem", path.read_bytes(), True
        yield "rows", path.read_bytes() + b"\f" + rows, True


def from_random_cases(folder: Path) -> Iterator[Seed]:
    run("random-cases", folder, "--count=8")
    for path in sorted(folder.iterdir()):
        yield "case", path.read_bytes(), True


def encode_npy(array: Any, version: int = 1) -> bytes:
    file = io.BytesIO()
    np.lib.format.write_array(file, array, (version, 0))  # type: ignore[no-untyped-call]
    return file.getvalue()


def encode_indexed_npz(array: bytes, span: int) -> bytes:
    """An archive as ours are: each span of a member is deflated by itself, and listed."""
    packer = zlib.compressobj(wbits=-15)
    spans = [array[first : first + span] for first in range(0, len(array), span)]
    pieces = [packer.compress(x) + packer.flush(zlib.Z_FULL_FLUSH) for x in spans]
    pieces[-1] += packer.flush()
    index = struct.pack(f"<{2 + len(pieces)}I", span, span, *map(len, pieces))
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name in ("a.npy", "b.npy"):
            archive.writestr(member := zipfile.ZipInfo(name), b"".join(pieces))
            member.compress_type = zipfile.ZIP_DEFLATED
            member.file_size, member.CRC = len(array), zlib.crc32(array)
            member.extra = b"TS" + struct.pack("<H", len(index)) + index
    return file.getvalue()


def from_numpy() -> Iterator[Seed]:
    values = np.arange(12).reshape(2, 3, 2)
    for number, dtype in enumerate(["<f2", ">f4", "<f8", "|b1", "|u1", ">i2", "<i4", "<u8"]):
        array = np.array(values, dtype, order="F" if number % 2 else "C")
        yield "npy", encode_npy(array, version=1 + number % 3), True
    yield "npy", encode_npy(np.array(1.5)), True

    for method in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        for zip64 in (False, True):
            file = io.BytesIO()
            with zipfile.ZipFile(file, "w", method) as archive:
                for name in ("a.npy", "b.npy"):
                    with archive.open(name, "w", force_zip64=zip64) as member:
                        member.write(encode_npy(values))
            yield "npz", file.getvalue(), True
    yield "npz", encode_indexed_npz(encode_npy(values), span=48), True

    for dtype, size in (("F32", 4), ("BF16", 2), ("U8", 1)):
        header = {
            "__metadata__": {"format": "pt"},
            "a": {"dtype": dtype, "shape": [2, 3], "data_offsets": [0, 6 * size]},
            "b": {"dtype": "I64", "shape": [], "data_offsets": [24, 32]},
        }
        text = json.dumps(header).encode()
        yield "safetensors", len(text).to_bytes(8, "little") + text + bytes(range(32)), True


def split_file(folder: Path, name: str) -> Iterator[bytes]:
    """A file, or each of its arrays, under a line that says which it is."""
    if not name.endswith(".npz"):
        yield f"{name}\n".encode() + (folder / name).read_bytes()
        return
    with zipfile.ZipFile(folder / name) as archive:
        for member in archive.namelist():
            yield f"{name} {member.removesuffix('.npy')}\n".encode() + archive.read(member)


def from_universe(fixtures: Path) -> Iterator[Seed]:
    folder = fixtures / "run"
    flags = "--level 0 --sweeps 16 --checkpoint-every 1 --series-every 2 --records 1:2"
    run("tile-universe", "run", *flags.split(), "--patch-radius", "1", "--out", folder)
    run("tile-universe", "run", "--resume", folder, "--sweeps", "1")
    kinds = set()
    # The last file of each kind. A resume reads the last checkpoint, which is an increment,
    # and the whole one before it.
    for path in sorted(folder.rglob("*.*"), reverse=True):
        name = str(path.relative_to(folder))
        if (kind := re.sub(r"\d+", "", name.replace("_000016", "_whole"))) in kinds:
            continue
        kinds.add(kind)
        for number, seed in enumerate(split_file(folder, name)):
            if name.startswith("checkpoints") or name in ("run.json", "MANIFEST.sha256"):
                yield "checkpoint", seed, number == 0
            yield "run-directory", seed, name in ("run.json", "cuts/end.npz") and number == 0


def write_seeds(folder: Path) -> None:
    fixtures = folder / "fixtures"
    fixtures.mkdir(parents=True)
    seeds = [
        *from_tests(),
        *from_models(),
        *from_compiler(fixtures),
        *from_random_cases(fixtures / "cases"),
        *from_numpy(),
        *from_universe(fixtures),
    ]
    for number, (target, contents, is_valid) in enumerate(seeds):
        (folder / target).mkdir(exist_ok=True)
        (folder / target / f"{'valid' if is_valid else 'other'}-{number}").write_bytes(contents)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="DIR", help="a folder to make")
    write_seeds(parser.parse_args().folder)
