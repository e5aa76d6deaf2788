"""Writes the seeds of each fuzz target to DIR/TARGET, and what they need to DIR/fixtures.

A seed whose name starts with "valid" must be accepted. The tools must be on PATH.
"""

import argparse
import io
import json
import re
import struct
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from seed_tools import ROOT, Seed, run
from universe_seeds import from_universe

KERNEL_STAGES = [
    "convert-mid-to-vector",
    "worker-legalize-arithmetic",
    "convert-vector-to-worker",
    "worker-pipeline-loops",
    "worker-allocate-registers",
    "worker-bundle",
]
# Each takes the IR from one state that a user may edit to the next.
STAGES = [
    "mid-form-repeat,func.func(mid-split-gemms{tiles=4}),mid-select-grids{tiles=4 finalists=1}",
    f"convert-mid-to-exchange,worker.kernel({','.join(KERNEL_STAGES)})",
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


def split_cases(path: Path) -> Iterator[str]:
    """The parts of a lit test, without their comments."""
    for case in re.split(r"^// ?---.*$", path.read_text(), flags=re.MULTILINE):
        if text := re.sub(r"^\s*//.*\n", "", case, flags=re.MULTILINE).strip():
            yield text + "\n"


def with_pipeline(stages: list[str], ir: bytes) -> bytes:
    return f"// {','.join(stages)}\n".encode() + ir


def with_kernel_pipeline(stages: list[str], ir: bytes) -> bytes:
    return with_pipeline([f"worker.kernel({stage})" for stage in stages], ir)


def from_tests() -> Iterator[Seed]:
    for folder in ("test/Dialect", "test/Conversion"):
        for path in sorted((ROOT / folder).rglob("*.mlir")):
            for case in split_cases(path):
                if path.parent.name.endswith("Worker"):
                    stages = [x for x in KERNEL_STAGES if x in path.read_text()]
                    rest = KERNEL_STAGES[KERNEL_STAGES.index(stages[0]) :] if stages else []
                    yield "kernel", with_kernel_pipeline(rest, case.encode()), False
                if re.search(r"\b(linalg|tensor|tosa|scf)\.", case):
                    continue
                yield "syntax", case.encode(), False
                stages = next((STAGES[n:] for op, n in FIRST_STAGES.items() if op in case), [])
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


def from_kernels() -> Iterator[Seed]:
    """Each kernel of the models by itself, before each stage of the back end and after the last."""
    models = (ROOT / "test/fuzz/Inputs/models.mlir").read_bytes()
    passes = f"{STAGES[0]},convert-mid-to-exchange,worker.kernel({','.join(KERNEL_STAGES[:2])})"
    for done in range(3, len(KERNEL_STAGES) + 1):
        flags = ["--split-input-file", "--mlir-print-local-scope"]
        passes += f",worker.kernel({KERNEL_STAGES[done - 1]})"
        ir = run("tile-opt", *flags, f"--pass-pipeline=builtin.module({passes})", stdin=models)
        kernels = re.finditer(
            rb'^  worker.kernel \S+ "(.*?)".*?^  }$', ir, re.MULTILINE | re.DOTALL
        )
        for kernel in {kernel[1]: kernel[0] for kernel in kernels}.values():
            yield "kernel", with_kernel_pipeline(KERNEL_STAGES[done:], kernel), True


def compile_features(output: Path, entries: str, *flags: str) -> Path:
    model = ROOT / "test/fuzz/Inputs/features.mlir"
    run("tile-compile", model, "--tiles=2", f"--entry={entries}", *flags, "-o", output)
    return output


def from_features(fixtures: Path) -> Iterator[Seed]:
    package = fixtures / "features.ipuexe"
    for arguments in ["recipe"], ["divide", "--batch-passes=2"], ["divide,add"]:
        yield "package", compile_features(package, *arguments).read_bytes(), True

    host = fixtures / "host"
    run("tile-run", package, "--entry=divide", "--random-inputs", "--write-host-files", host)
    files = {"input": "run_divide.in", "output": "run_divide.out", "status": "read_status.out"}
    calls = "write_state", "run_divide", "read_status"
    flags = [f"--host-input={x}={host}/{x}.in" for x in calls]
    flags += [f"--host-output={x}={host}/{x}.out" for x in calls[1:]]
    run("tile-run", package, f"--host-calls={','.join(calls)}", *flags)
    for direction, name in files.items():
        yield "host-file", f"{direction}\n".encode() + (host / name).read_bytes(), True


def from_pipelines(fixtures: Path) -> Iterator[Seed]:
    (fixtures / "cards").mkdir()
    for stem, entries in ("one", "layers"), ("several", "layers,add,divide"):
        with zipfile.ZipFile(compile_features(fixtures / stem, entries, "--cards=2")) as whole:
            manifest = whole.read("pipeline.json")
            for card in range(2):
                (fixtures / f"cards/{stem}{card}").write_bytes(whole.read(f"card{card}.ipuexe"))
        yield "pipeline", f"{stem}0 {stem}1\n".encode() + manifest, True
        file = io.BytesIO()
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("pipeline.json", manifest)
            for card in range(2):
                archive.writestr(f"card{card}.ipuexe", f"{stem}{card}", zipfile.ZIP_STORED)
        yield "pipeline", b"\n" + file.getvalue(), True


def from_text() -> Iterator[Seed]:
    flags = {"f16": [12, 13, 14, 15]}
    for contents in flags, {"amp_flags": flags | {"f8": [0, 1, 2, 3], "f32": [*range(8)]}}:
        yield "amp-flags", json.dumps(contents, indent=0).encode(), True
    request = b"source m\nentry a,b\nplan \nsample s.npz\ngrid auto\ngrid\nconstant w\nlose "
    for lost in b"0", b"9":
        yield "worker-request", request + lost, True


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
    yield "upgrade", (ROOT / "test/Formats/Inputs/package-1001.ipuexe").read_bytes(), True
    with tarfile.open(ROOT / "test/Formats/Inputs/packages-1001.tar.xz") as samples:
        # The others take half a minute to upgrade under ASan.
        if sample := samples.extractfile("patched.ipuexe"):
            yield "upgrade", sample.read(), True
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


def encode_safetensors(header: dict[str, Any]) -> bytes:
    text = json.dumps(header).encode()
    return len(text).to_bytes(8, "little") + text + bytes(range(32))


def from_safetensors(shards: Path) -> Iterator[Seed]:
    for dtype, size in (("F32", 4), ("BF16", 2), ("U8", 1)):
        header = {
            "__metadata__": {"format": "pt"},
            "a": {"dtype": dtype, "shape": [2, 3], "data_offsets": [0, 6 * size]},
            "b": {"dtype": "I64", "shape": [], "data_offsets": [24, 32]},
        }
        yield "safetensors", encode_safetensors(header), True

    shards.mkdir()
    tensor = {"dtype": "F32", "shape": [8], "data_offsets": [0, 32]}
    for name in "ab":
        (shards / f"{name}.safetensors").write_bytes(encode_safetensors({name: tensor}))
    index = {"metadata": {"total_size": 64}, "weight_map": {x: f"{x}.safetensors" for x in "ab"}}
    yield "shards", json.dumps(index, indent=0).encode(), True


def write_seeds(folder: Path) -> None:
    fixtures = folder / "fixtures"
    fixtures.mkdir(parents=True)
    seeds = [
        *from_tests(),
        *from_models(),
        *from_kernels(),
        *from_compiler(fixtures),
        *from_features(fixtures),
        *from_pipelines(fixtures),
        *from_text(),
        *from_random_cases(fixtures / "cases"),
        *from_numpy(),
        *from_safetensors(fixtures / "shards"),
        *from_universe(fixtures),
    ]
    for number, (target, contents, is_valid) in enumerate(seeds):
        (folder / target).mkdir(exist_ok=True)
        (folder / target / f"{'valid' if is_valid else 'other'}-{number}").write_bytes(contents)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="DIR", help="a folder to make")
    write_seeds(parser.parse_args().folder)
