"""Input past a limit is refused within a cap on memory and time. Input at it is taken."""

import gzip
import struct
import unittest
import zipfile
from itertools import pairwise

from fixture import COMPILE, RUN, prepare, refuse, run, write

CAP = {"DATA": 1 << 30, "CPU": 10}
VECTOR = "tensor<4xf32>"
DOUBLE = f"%y = arith.addf %x, %x : {VECTOR}"


def setUpModule():
    prepare()


def write_model(body=DOUBLE, kind=VECTOR, aliases="", attribute="0", arguments=""):
    return write(
        "big.mlir",
        f"{aliases}\nfunc.func @main(%x: {kind}{arguments}) -> {kind} "
        f"attributes {{a = {attribute}}} {{\n{body}\nreturn %y : {kind}\n}}",
    )


def chain_aliases(count, pattern):
    """Locations up to #a, each of which is `pattern` with {0} for the one before."""
    lines = [f"#a{i + 1} = loc({pattern.format(f'#a{i}')})" for i in range(count)]
    return "\n".join(['#a0 = loc("file":1:1)', *lines, f"#a = loc(#a{count})"])


def nest_regions(depth):
    opening = "".join(f"%y{i or ''} = scf.execute_region -> {VECTOR} {{\n" for i in range(depth))
    closing = "".join(f"scf.yield %y{i} : {VECTOR} }}\n" for i in range(depth, 0, -1))
    return f"{opening}%y{depth} = arith.addf %x, %x : {VECTOR}\n{closing}"


def loop(first, end):
    bounds = {"first": first, "end": end, "step": 1}
    return "".join(f"%{name} = arith.constant {n} : index\n" for name, n in bounds.items()) + (
        f"%y = scf.for %i = %first to %end step %step iter_args(%s = %x) -> {VECTOR} {{\n"
        f"%t = arith.addf %s, %x : {VECTOR}\nscf.yield %t : {VECTOR} }}"
    )


def map_body(lines, result):
    """A map of %x, whose element is %v0."""
    return (
        f"%y = linalg.map ins(%x : {VECTOR}) outs(%x : {VECTOR}) (%v0: f32, %out: f32) {{\n"
        + "".join(f"{line} : f32\n" for line in [*lines, f"linalg.yield {result}"])
        + "}"
    )


def chain_scalars(count):
    ops = ["addf", "mulf"]
    lines = [f"%v{i + 1} = arith.{ops[i % 2]} %v{i}, %v0" for i in range(count)]
    return map_body(lines, f"%v{count}")


def hold_scalars(count):
    """Computes so many values, and then uses them from the last to the first."""
    lines = [f"%v{i + 1} = arith.mulf %v{i}, %v{i}" for i in range(count)]
    lines += [f"%w{count} = math.exp %v{count}"]
    lines += [f"%w{i - 1} = arith.subf %w{i}, %v{i}" for i in range(count, 0, -1)]
    return map_body(lines, "%w0")


def list_arguments(count):
    return "".join(f", %w{i}: {VECTOR}" for i in range(count - 1))


class Models(unittest.TestCase):
    def take(self, flags="", **parts):
        run(f"{COMPILE} {write_model(**parts)} -o /dev/null {flags}", **CAP)

    def refuse(self, message, **parts):
        refuse(f"{COMPILE} {write_model(**parts)} -o /dev/null", message, **CAP)

    def test_brackets(self):
        self.take(attribute="[" * 999 + "]" * 999)
        self.take(attribute=f'"\\"{"[" * 2000}" // {"(" * 2000}\n')
        model = write_model(attribute="[" * 100_000 + "]" * 100_000)
        for command in [
            f"{COMPILE} -o /dev/null",
            "tile-opt",
            "tile-translate --c600-to-package",
            "tile-run package --random-inputs --check",
        ]:
            refuse(f"{command} {model}", "line 2: brackets nest more than 1000 deep", **CAP)

    def test_regions(self):
        self.take(body=nest_regions(990))
        self.refuse("brackets nest more than 1000 deep", body=nest_regions(20_000))

    def test_aliases(self):
        located = f"{DOUBLE} loc(#a)"
        self.take(body=located, aliases=chain_aliases(990, "callsite(#a0 at {0})"))
        deep = chain_aliases(50_000, "callsite(#a0 at {0})")
        self.refuse("nests more than 1000 deep", body=located, aliases=deep)
        doubling = chain_aliases(70, "callsite({0} at {0})")
        self.refuse("more than 16777216 parts", body=located, aliases=doubling)

    def test_affine_maps(self):
        negations = f"affine_map<(d) -> ({'- ' * 100_000}d)>"
        self.refuse("longer than 4096 bytes", attribute=negations)
        self.refuse("longer than 4096 bytes", attribute=negations.replace("<", " <"))
        self.refuse("longer than 4096 bytes", attribute=negations.removesuffix(")>"))

    def test_comment_ends_at_carriage_return(self):
        self.refuse("brackets nest more", attribute="// a comment\r" + "[" * 100_000)

    def test_shapes(self):
        def fill(shape):
            kind = f"tensor<{shape}f32>"
            return {"kind": kind, "body": f"%y = arith.constant dense<1.0> : {kind}"}

        self.take(**fill("1x" * 63 + "2x"))
        self.refuse("more than 64 dimensions", **fill("1x" * 65))
        self.refuse("does not fit", **fill(f"{2**31 - 1}x"))
        self.refuse("2^31 elements or more", **fill(f"{2**62}x4x"))

    def test_loops(self):
        self.take(body=loop(0, 2**20 - 1))
        self.refuse("at most 1048575 times", body=loop(0, 2**20))
        self.refuse("at most 1048575 times", body=loop(1, 2**40))

    def test_kernels(self):
        self.take(body=chain_scalars(3000))
        self.refuse("instructions, and may have 32768", body=chain_scalars(50_000))
        self.take(body=hold_scalars(200))
        self.refuse("more registers and spill slots than there are", body=hold_scalars(600))

    def test_calls(self):
        def add(count):
            kind = "tensor<1x32xf16>"
            names = ["%x", *(f"%v{i}" for i in range(count - 1)), "%y"]
            # A result that is read twice is not fused, so each add is a call.
            line = f"{{1}} = mid.add {{0}}, {{0}} : {kind}, {kind} -> {kind}\n"
            return {"kind": kind, "body": "".join(line.format(*p) for p in pairwise(names))}

        self.take(**add(6000))
        self.refuse("more than are executable for its code, with 9000 steps", **add(9000))

    def test_arguments(self):
        self.take("--parameters 1-16383", arguments=list_arguments(2**14))
        self.refuse("at most 16384 arguments", arguments=list_arguments(2**14 + 1))


class Files(unittest.TestCase):
    def test_members_of_an_archive(self):
        with zipfile.ZipFile("many.npz", "w") as archive:
            for number in range(2**16 + 1):
                archive.writestr(zipfile.ZipInfo(str(number)), b"")
        refuse(f"{RUN} --weights many.npz", "65537 members, and the limit is 65536", **CAP)

    def test_the_size_that_an_archive_states(self):
        for stored, message in [(1, "too small to hold"), (9 << 20, "the limit is 8589934592")]:
            with zipfile.ZipFile("large.npz", "w") as archive:
                archive.writestr("w.npy", bytes(stored))
                archive.getinfo("w.npy").file_size = 2**33 + 1
            refuse(f"{RUN} --weights large.npz", message, **CAP)

    def test_a_safetensors_header(self):
        for size, message in [(1 << 20, "neither a"), (2**24 + 1, "the limit is 16777216")]:
            write("deep.safetensors", struct.pack("<Q", size) + b"[" * size)
            refuse(f"{RUN} --weights deep.safetensors", message, **CAP)

    def test_gzip(self):
        write("rows.json.gz", gzip.compress(b" " * 2**20) * 1025)
        refuse("tile-run rows.json.gz --problem problem.json", "more than 1 GiB", **CAP)

    def test_an_endless_stream(self):
        refuse("tile-run /dev/zero", "at most 2 GiB", **{**CAP, "DATA": 5 << 30})

    def test_a_lack_of_memory_is_an_error(self):
        refuse("tile-run /dev/zero", "error: out of memory", **{**CAP, "DATA": 200 << 20})


unittest.main()
