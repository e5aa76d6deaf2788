"""Files as users save them give the same result as clean ones."""

import gzip
import io
import json
import os
import unittest
import zipfile
from pathlib import Path

import numpy as np
from fixture import (
    COMPILE,
    COUNT,
    KEPT,
    MODEL,
    RUN,
    W,
    X,
    Y,
    encode_safetensors,
    prepare,
    refuse,
    run,
    write,
)

ODD_NAME = "Fichier d'été (1)"


def setUpModule():
    prepare()


def encode_npy(array, version=None):
    file = io.BytesIO()
    np.lib.format.write_array(file, array, version)
    return file.getvalue()


def encode_npz(compression, force_zip64, **arrays):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", compression) as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=force_zip64) as member:
                member.write(encode_npy(array))
    return file.getvalue()


def save_on_windows(text):
    return text.replace("\n", "\r\n").encode("utf-8-sig")


def deliver(command, data):
    """What `command` prints when {} is `data`: in a file, on standard input and in a pipe."""
    name = write(ODD_NAME, data)
    ways = [command.format(name), f"cat {name} | {command.format('-')}"]
    return [run(way).stdout for way in [*ways, command.format(f"<(cat {name})")]]


class Tensors(unittest.TestCase):
    def check(self, *outputs):
        for output in outputs:
            np.testing.assert_array_equal(np.load(io.BytesIO(output)), Y)

    def test_arrays_of_any_type_order_and_version(self):
        for arrays, version in [
            ((X, KEPT, COUNT), (1, 0)),
            ((np.asfortranarray(X), KEPT.astype(np.int64), COUNT.astype(float)), (2, 0)),
            ((X.astype(">f2"), KEPT.astype(np.uint8), COUNT.astype(">i8")), (3, 0)),
            ((np.asfortranarray(X.astype(">u2")), KEPT.astype(">f4"), COUNT.astype("u1")), (1, 0)),
        ]:
            names = [write(f"é {i}.npy", encode_npy(a, version)) for i, a in enumerate(arrays)]
            inputs = " ".join(names)
            self.check(run(f"tile-run package --input {inputs} --weights w.npz --output -").stdout)

    def test_an_array_from_anywhere(self):
        command = (
            "tile-run package --input {} --input kept.npy count.npy --weights w.npz --output -"
        )
        self.check(*deliver(command, encode_npy(X)))

    def test_archives_from_anywhere(self):
        for data in [
            encode_npz(zipfile.ZIP_STORED, force_zip64=False, w=W),
            encode_npz(zipfile.ZIP_DEFLATED, force_zip64=True, w=np.asfortranarray(W)),
            encode_safetensors("F64", W),
        ]:
            self.check(*deliver(RUN + " --weights {} --output -", data))

    def test_safetensors_of_each_float(self):
        exponents = np.log2(W).astype(int)
        # A power of two is its biased exponent, shifted past the mantissa.
        for dtype, storage, bias, mantissa in [
            ("F32", "<u4", 127, 23),
            ("F16", "<u2", 15, 10),
            ("BF16", "<u2", 127, 7),
            ("F8_E4M3", "u1", 7, 3),
            ("F8_E4M3FNUZ", "u1", 8, 3),
            ("F8_E5M2", "u1", 15, 2),
            ("F8_E5M2FNUZ", "u1", 16, 2),
            ("F8_E8M0", "u1", 127, 0),
        ]:
            bits = ((exponents + bias) << mantissa).astype(storage)
            write("w.safetensors", encode_safetensors(dtype, bits))
            self.check(run(f"{RUN} --weights w.safetensors --output -").stdout)

    def test_samples_from_anywhere(self):
        np.savez("clean.npz", x=X.astype(np.float32), kept=KEPT, count=COUNT)
        command = COMPILE + " model.mlir --precision=fp8 --calibrate {} --weights w.npz -o -"
        sample = encode_npz(zipfile.ZIP_DEFLATED, True, arr_0=X, arr_1=KEPT, arr_2=COUNT)
        self.assertEqual(deliver(command, sample), [run(command.format("clean.npz")).stdout] * 3)

    def test_standard_input_serves_once(self):
        refuse("tile-run - --weights /dev/stdin", "standard input is named for two inputs")


class Values(unittest.TestCase):
    def test_a_value_that_the_model_cannot_hold(self):
        command = "tile-run package --weights w.npz --input"
        for bad, inputs, message in [
            (X * 1e38, "bad.npy kept.npy count.npy", "'x': the value 4e+38 at [0, 2] does not fit"),
            (np.arange(4), "x.npy bad.npy count.npy", "'kept': the value 2 at [2] does not fit i1"),
            (2**31, "x.npy kept.npy bad.npy", "'count': the value 2147483648 at [] does not fit"),
            (0.5, "x.npy kept.npy bad.npy", "'count': the value 0.5 at [] does not fit i32"),
        ]:
            np.save("bad.npy", bad)
            refuse(f"{command} {inputs}", f"bad.npy: {message}")

    def test_weights_that_narrowing_would_lose(self):
        run(f"{COMPILE} model.mlir --precision=f16 -o narrow")
        command = RUN.replace("package", "narrow") + " --weights bad.npz"
        np.savez("bad.npz", w=W * -2e4)
        refuse(command, "bad.npz: 'w': the value -80000 at [0, 4] does not fit f16")
        np.savez("bad.npz", w=W * 1e-9)
        self.assertIn(b"warning: 'w' became all zeros", run(command).stderr)
        self.assertEqual(run(command.replace("bad.npz", "w.npz")).stderr, b"")

    def test_a_constant_that_narrowing_would_lose(self):
        constant = f"%w = arith.constant dense<{(W * 2e4).tolist()}> : tensor<16x8xf32>\n"
        text = MODEL.read_text().replace("%w: ", "%unused: ")
        write("large.mlir", text.replace("%zero =", constant + "%zero ="))
        refuse(
            f"{COMPILE} large.mlir --precision=f16 -o large",
            "constant 'const0': the value 80000 at [0, 4] does not fit f16",
        )
        self.assertFalse(Path("large").exists())


class Programs(unittest.TestCase):
    def test_models_from_anywhere(self):
        for data in [
            save_on_windows(MODEL.read_text()),
            run("tile-opt model.mlir --mlir-print-debuginfo --mlir-print-op-generic").stdout,
            run("tile-opt model.mlir --emit-bytecode").stdout,
        ]:
            for package in deliver(COMPILE + " {} -o -", data):
                write("variant", package)
                output = run(f"{RUN.replace('package', 'variant')} --weights w.npz --output -")
                np.testing.assert_array_equal(np.load(io.BytesIO(output.stdout)), Y)
            name = write(ODD_NAME, data)
            run(f"{RUN} --weights w.npz --tolerance 0 --check - < {name}")
            self.assertEqual(run(f"tile-opt - < {name}").stdout, run("tile-opt model.mlir").stdout)

    def test_bytecode_from_a_newer_mlir(self):
        ours = run("tile-opt model.mlir --emit-bytecode").stdout
        later_format = ours[:4] + bytes([ours[4] + 2]) + ours[5:]
        later_release = ours.replace(b"MLIR22", b"MLIR99")
        run(f"{COMPILE} {write('readable', later_release)} -o variant")
        for data in [later_format, later_release.replace(b"matmul", b"matmix")]:
            write("newer", data)
            for command in [f"{COMPILE} newer -o variant", "tile-opt newer"]:
                refuse(command, "export the model as text")

    def test_a_name_that_is_not_utf8(self):
        name = write(os.fsdecode("modèle.mlir".encode("latin-1")), MODEL.read_text())
        run(f"{COMPILE} {name} -o {name}.ipuexe --report report.json")
        for kind in ("html", "capnp", "json"):
            run(f"tile-run {name}.ipuexe --timing-only --profile profile.{kind}")
        for path in ("report.json", "profile.json"):
            self.assertTrue(json.loads(Path(path).read_text(encoding="utf-8")))

    def test_a_long_line_is_not_quoted(self):
        write("long.mlir", f'%w = arith.constant dense<"0x{"00" * 9999}"> : tensor<2xf32>')
        errors = run(f"{COMPILE} long.mlir -o long", status=1).stderr
        self.assertRegex(errors, rb"\Along.mlir:1:\d+: error: .{10,200}\n\Z")

    def check_json(self, command, clean, compressed=False):
        """`command` must print the same for other spellings of the file `clean`."""
        spellings = [save_on_windows(json.dumps(json.loads(Path(clean).read_text()), indent="\t"))]
        if compressed:
            spellings.append(gzip.compress(spellings[0]))
        expected = run(command.format(clean)).stdout
        for data in spellings:
            self.assertEqual(deliver(command, data), [expected] * 3)

    def test_plans_and_mappings(self):
        self.check_json(COMPILE + " model.mlir --plan {} -o -", "plan.json")
        write("mapping.json", "[3, 2, 1, 0]")
        self.check_json(COMPILE + " model.mlir --tile-mapping {} -o -", "mapping.json")

    def test_problems_and_rows(self):
        self.check_json("tile-compile {} --emit=rows-json -o -", "problem.json", compressed=True)
        run("tile-compile problem.json --emit=rows-json -o rows.json")
        self.check_json("tile-run {} --problem problem.json --report -", "rows.json", True)

    def test_packages_and_profiles(self):
        package = Path("package").read_bytes()
        for command in ["tile-run {} --timing-only", "tile-translate {} --package-to-c600"]:
            self.assertEqual(deliver(command, package), [run(command.format("package")).stdout] * 3)
        run("tile-run package --timing-only --profile before.capnp")
        command = "tile-run package --timing-only --compare {}"
        last_line = run(command.format("before.capnp")).stdout.splitlines()[-1]
        for output in deliver(command, Path("before.capnp").read_bytes()):
            self.assertEqual(output.split()[-3:], last_line.split()[-3:])


unittest.main()
