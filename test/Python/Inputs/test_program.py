"""tilestack.compile and Program, on MLIR text."""

import copy
import json
import resource
import subprocess
import tomllib
import unittest
from collections import OrderedDict, UserDict, namedtuple
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import tilestack
from tilestack import TilestackError

PRODUCT = """
func.func @product(%x: tensor<8x64xf32>, %w: tensor<64x32xf32> {mid.name = "file"})
    -> tensor<8x32xf32> {
  %zero = arith.constant dense<0.0> : tensor<8x32xf32>
  %y = linalg.matmul ins(%x, %w : tensor<8x64xf32>, tensor<64x32xf32>)
      outs(%zero : tensor<8x32xf32>) -> tensor<8x32xf32>
  return %y : tensor<8x32xf32>
}"""
TYPES = """
func.func @types(%a: tensor<3xi64>, %b: tensor<bf16>)
    -> (tensor<3xi64>, tensor<3xi1>, tensor<bf16>) {
  %c = arith.constant dense_resource<__elided__> : tensor<3xi64>
  %sum = arith.addi %a, %c : tensor<3xi64>
  %less = arith.cmpi slt, %a, %c : tensor<3xi64>
  %twice = arith.addf %b, %b : tensor<bf16>
  return %sum, %less, %twice : tensor<3xi64>, tensor<3xi1>, tensor<bf16>
}"""
NAMED = """
func.func @named(%q: tensor<2xi32> {mid.name = "NAME0"}, %k: tensor<2xi32> {mid.name = "NAME1"})
    -> tensor<2xi32> {
  %difference = arith.subi %q, %k : tensor<2xi32>
  return %difference : tensor<2xi32>
}"""
ENTRIES = """
!t = tensor<2xi32>
func.func @add(%x: !t, %w: !t {mid.name = "w", mid.parameter}) -> !t {
  %sum = arith.addi %x, %w : !t
  return %sum : !t
}
func.func @both(%w: !t {mid.name = "w", mid.parameter}, %x: !t, %v: !t {mid.parameter})
    -> (!t, !t) {
  %product = arith.muli %x, %w : !t
  %difference = arith.subi %x, %v : !t
  return %product, %difference : !t, !t
}"""
SCALED = """
!t = tensor<2xf32>
func.func @add(%x: !t, %w: !t {mid.name = "w", mid.parameter}) -> !t {
  %sum = arith.addf %x, %w : !t
  return %sum : !t
}
func.func @scale(%x: !t, %w: !t {mid.name = "w", mid.parameter},
    %v: !t {mid.name = "v", mid.parameter}) -> !t {
  %product = arith.mulf %w, %v : !t
  %sum = arith.addf %x, %product : !t
  return %sum : !t
}"""
Q, K = np.array([10, 20]), np.array([1, 2])
RNG = np.random.default_rng(0)
X, W = RNG.standard_normal((8, 64)), RNG.standard_normal((64, 32)) / 8


def compile_product(**options):
    return tilestack.compile(PRODUCT, **{"precision": "f16", "tiles": 8, **options}, parameters=[1])


def compile_difference(first, second):
    return tilestack.compile(NAMED.replace("NAME0", first).replace("NAME1", second), tiles=2)


def get_error(actual, expected):
    return np.linalg.norm(actual - expected) / np.linalg.norm(expected)


class ProgramTest(unittest.TestCase):
    def test_version_is_the_wheels(self):
        project = tomllib.loads((Path(__file__).parents[3] / "pyproject.toml").read_text())
        self.assertEqual(tilestack.__version__, project["project"]["version"])

    def test_a_package_of_version_1001_loads(self):
        table, layers = RNG.standard_normal((10, 32)), RNG.standard_normal((3, 32, 32)) / 6
        path = Path(__file__).parents[2] / "Formats/Inputs/package-1001.ipuexe"
        program = tilestack.load(path, {"table": table, "layers": layers})
        tokens = np.arange(8) + 2
        expected = table[tokens] * np.array([[1, 0.5, -1, 2, 0.25, 1.5, -0.5, 0.75]]).T
        for layer in layers:
            expected = np.tanh(expected @ layer)
        self.assertLess(get_error(program(tokens), expected), 0.15, "its products are in FP8")

    def test_what_is_computed_at_upload_follows_its_weights(self):
        vector = "tensor<2xf32>"
        program = tilestack.compile(
            f"""func.func @main(%x: {vector}, %a: {vector} {{mid.name = "a"}}) -> {vector} {{
              %b = arith.constant dense_resource<b> : {vector}
              %ratio = arith.divf %a, %b : {vector}
              %y = arith.addf %x, %ratio : {vector}
              return %y : {vector}
            }}""",
            tiles=2,
            parameters=[1],
        )
        self.assertEqual([info.name for info in program.inputs], ["arg0", "a", "b"])
        given = np.array([6, 8], np.float32)
        program.set_weights({"a": given})
        given[:] = 0
        with self.assertRaisesRegex(TilestackError, "'b' has not been set"):
            program(K)
        program.set_weights({"b": np.array([2, 2])})
        np.testing.assert_array_equal(program(K), [4, 6])
        program.set_weights({"b": np.array([1, 4])})
        np.testing.assert_array_equal(program(K), [7, 4])

    def test_unsigned_and_complex_arrays_keep_their_types(self):
        types = "tensor<2xui8>", "tensor<2xcomplex<f32>>"
        program = tilestack.compile(
            f"func.func @main(%x: {types[0]}, %z: {types[1]}) -> ({', '.join(types)}) {{"
            f" return %x, %z : {', '.join(types)} }}",
            tiles=2,
        )
        given = np.array([1, 200], np.uint8), np.array([1 + 2j, -3j], np.complex64)
        for info, result, array in zip(program.inputs, program(*given), given, strict=True):
            self.assertEqual((info.dtype, info.shape), (array.dtype, array.shape))
            np.testing.assert_array_equal(result, array, strict=True)

    def test_a_fault_fails_only_its_own_call(self):
        program = compile_product()
        program.set_weights({"file": W})
        with self.assertRaisesRegex(TilestackError, ":5:8: F16 overflow"):
            program(np.sign(W[:, :8].T) * 60000)
        self.assertLess(get_error(program(X), X @ W), 0.01)

    def test_each_kind_of_fault_names_its_line(self):
        path = Path(__file__).parents[2] / "Embedding/Inputs/faults.mlir"
        program = tilestack.compile(path, tiles=2, max_trips=5)
        table = np.array([1, 2, 300, 0.5])
        for index, trips, message in (
            (1, -1, r"faults.mlir:9:\d+: trips must not be negative"),
            (3, 0, r"faults.mlir:12:\d+: .*index"),
            (1, 1, r"faults.mlir:20:\d+: F16 overflow"),
            (2, 6, r"faults.mlir:15:\d+: .* 5 trips"),
        ):
            with self.subTest(message):
                with self.assertRaisesRegex(TilestackError, message):
                    program(table, index, trips)
                self.assertEqual(program(table, 0, 2), 16)

    def test_parameters_stay_between_calls(self):
        program = compile_product()
        with self.assertRaisesRegex(TilestackError, "'file' has not been set"):
            program(X)
        self.assertLess(get_error(program(X, W), X @ W), 0.002)
        self.assertLess(get_error(program(-X), -X @ W), 0.002)
        program.set_weights({"file": 2 * W})
        self.assertLess(get_error(program(X), 2 * X @ W), 0.002)

    def test_setting_one_large_parameter_again_keeps_the_others(self):
        # An upload drops what it has sent, in chunks that these straddle.
        vector = "tensor<50001xi32>"
        arguments = ", ".join(f'%{name}: {vector} {{mid.name = "{name}"}}' for name in "xabc")
        program = tilestack.compile(
            f"""func.func @main({arguments}) -> {vector} {{
              %xa = arith.xori %x, %a : {vector}
              %xab = arith.addi %xa, %b : {vector}
              %y = arith.xori %xab, %c : {vector}
              return %y : {vector}
            }}""",
            tiles=5,
            parameters=[1, 2, 3],
        )
        random = np.random.default_rng(1)
        given = {}
        for names in "abc", "b", "c", "a", "":
            new = {name: random.integers(1 << 30, size=50001) for name in names + "x"}
            given |= new
            program.set_weights({name: new[name] for name in names})
            expected = ((given["x"] ^ given["a"]) + given["b"]) ^ given["c"]
            np.testing.assert_array_equal(program(given["x"]), expected)

    def test_any_layout_of_an_array_gives_the_same_result(self):
        program = compile_product(weights={"file": W})
        expected = program(X)
        for same in np.asfortranarray(X), X.astype(">f8"), X.repeat(2, 1)[:, ::2], {"x": (X,)}:
            np.testing.assert_array_equal(program(same), expected)

    def test_arguments_are_matched_by_name(self):
        program = compile_difference("q", "k")
        for result in (
            program(Q, K),
            program(Q, None, k=K),
            program(k=K, q=Q),
            program({"k": K, "q": Q}),
            program(UserDict(q=Q, k=K)),
            program(namedtuple("Pair", "k q")(K, Q)),
            program(namedtuple("Pair", "z a")(Q, K)),
            program({"a": Q, "b": K}),
            compile_difference("d.q", "d.k")(OrderedDict(k=K, q=Q)),
        ):
            self.assertEqual(result.tolist(), [9, 18])
        with self.assertWarnsRegex(UserWarning, "taken in sorted order"):
            self.assertEqual(program({"z": K, "a": Q}).tolist(), [9, 18])

    def test_names_that_do_not_match(self):
        flat, nested = compile_difference("q", "k"), compile_difference("d.q", "d.k")
        for message, action in (
            ("but no 'v'", lambda: flat({"q": Q, "v": K})),
            ("but no 'v'", lambda: flat(Q, K, v=K)),
            ("'q' was given twice", lambda: flat({"q": Q}, q=K)),
            (r"without \['k'\]", lambda: flat(q=Q)),
            ("are not the model's names", lambda: flat(UserDict(ids=Q, attention=K))),
            ("takes 'd.k', but was given 'v'", lambda: nested({"q": Q, "v": K})),
        ):
            with self.subTest(message), self.assertRaisesRegex(TypeError, message):
                action()

    def test_a_bad_call_keeps_the_parameters(self):
        program = tilestack.compile(NAMED, parameters=[0], weights={"NAME0": Q}, tiles=2)
        with self.assertRaises(TilestackError):
            program(2 * Q, np.ones(3))
        self.assertEqual(program(K).tolist(), [9, 18])

    def test_types_scalars_and_elided_constants(self):
        program = tilestack.compile(TYPES, tiles=2, weights={"const0": [5, 5, 5]})
        self.assertEqual([info.position for info in program.inputs], [0, 1, None])
        total, less, twice = program(np.array([1, 5, 200], np.uint8), 1.5)
        self.assertEqual((total.dtype, total.tolist()), (np.int64, [6, 10, 205]))
        self.assertEqual((less.dtype, less.tolist()), (bool, [True, False, False]))
        self.assertEqual((twice.dtype, twice.shape, twice.item()), (np.float32, (), 3))

    def test_saved_package_is_that_of_the_tools(self):
        Path("product.mlir").write_text(PRODUCT)
        program = tilestack.compile(Path("product.mlir"), precision="f16", tiles=8, parameters=[1])
        program.save("python.ipuexe")
        for command in (
            "tile-compile product.mlir -o tool.ipuexe --precision=f16 --tiles 8 --parameters 1",
            "tile-run python.ipuexe --timing-only --report report.json",
        ):
            subprocess.run(command.split(), check=True, stdout=subprocess.DEVNULL)
        self.assertEqual(Path("python.ipuexe").read_bytes(), Path("tool.ipuexe").read_bytes())
        self.assertEqual(program.report, json.loads(Path("report.json").read_text()))
        loaded = tilestack.load("tool.ipuexe", weights={"file": W})
        np.testing.assert_array_equal(loaded(X), program(X, W))

    def test_plans_grids_and_profiles(self):
        pinned = compile_product(grids=["1x2x2"], save_plan="plan.json")
        self.assertRegex(pinned.compile_report["grids"][0], "^1x2x2")
        self.assertEqual(compile_product(plan="plan.json").report, pinned.report)
        pinned.profile("pinned.capnp")
        changes = compile_product(tiles=1).profile("alone.html", compare="pinned.capnp")
        self.assertIn(f"{pinned.report['cycles']:,}", changes)
        self.assertIn("<html", Path("alone.html").read_text())

    def test_calibration_finds_a_scale_where_a_fixed_one_saturates(self):
        x, weights = 100 * X, {"file": 100 * W}
        expected = x @ weights["file"]
        fixed = compile_product(precision="fp8", fp8_scale=-4, weights=weights)
        with self.assertWarnsRegex(RuntimeWarning, "values saturated"):
            self.assertGreater(get_error(fixed(x), expected), 0.5)
        calibrated = compile_product(precision="fp8", calibrate=[x, (-x,)], weights=weights)
        self.assertGreater(calibrated.compile_report["fp8_scales"][0], -4)
        self.assertLess(get_error(calibrated(x), expected), 0.06)

    def test_threads_may_share_a_program(self):
        program = compile_product(weights={"file": W})
        inputs = [X * factor for factor in range(16)]
        with ThreadPoolExecutor(4) as pool:
            results = list(pool.map(program, inputs))
        np.testing.assert_array_equal(results, [program(x) for x in inputs])

    def test_a_plan_that_cannot_be_saved_is_refused_before_the_model_is_read(self):
        with self.assertRaisesRegex(TilestackError, "missing/plan.json: No such file"):
            tilestack.compile(Path("absent.mlir"), save_plan="missing/plan.json")

    def test_a_full_disk_keeps_the_previous_file(self):
        program = compile_product()
        usual = resource.getrlimit(resource.RLIMIT_FSIZE)
        for path, action in (
            (Path("full.ipuexe"), program.save),
            (Path("full.html"), program.profile),
            (Path("full.json"), lambda path: compile_product(save_plan=path)),
        ):
            path.write_text("previous")
            resource.setrlimit(resource.RLIMIT_FSIZE, (10, usual[1]))
            try:
                with self.assertRaisesRegex(TilestackError, f"{path}: File too large"):
                    action(path)
            finally:
                resource.setrlimit(resource.RLIMIT_FSIZE, usual)
            self.assertEqual(path.read_text(), "previous")

    def test_narrowing_names_what_it_loses(self):
        program = compile_product(weights={"file": W * 1e-9})
        with self.assertWarnsRegex(RuntimeWarning, "'file' became all zeros"):
            program(X)
        with self.assertRaisesRegex(TilestackError, r"'file': the value 70000 at \[0, 0\]"):
            program.set_weights({"file": np.full_like(W, 7e4)})

    def test_bad_calls(self):
        program = compile_product()
        for error, message, action in (
            (TypeError, "takes 1 arrays, or 2 with its parameters", program),
            (TilestackError, r"takes f32\[8, 64\], but was given", lambda: program(X.T)),
            (TilestackError, "was given complex", lambda: program(X * 1j)),
            (TypeError, "array of numbers", lambda: program(X.astype(str))),
            (TilestackError, "no parameter 'w'", lambda: program.set_weights({"w": W})),
            (ValueError, "null character", lambda: program.save("a\0b")),
            (TypeError, "cannot be copied", lambda: copy.copy(program)),
            (TilestackError, "test_program.py", lambda: tilestack.load(__file__)),
        ):
            with self.subTest(message), self.assertRaisesRegex(error, message):
                action()

    def test_bad_options(self):
        for error, message, options in (
            (ValueError, "precision must be", {"precision": "f64"}),
            (ValueError, "needs either", {"precision": "fp8"}),
            (ValueError, "need precision='fp8'", {"fp8_scale": 0}),
            (ValueError, "out of range", {"tiles": 2**32 + 8}),
            (TilestackError, "tiles", {"tiles": 0}),
            (ValueError, "max_trips must be", {"max_trips": 0}),
            (TilestackError, "max-trips must be", {"max_trips": 2**20}),
            (TilestackError, "scale", {"precision": "fp8", "fp8_scale": 99}),
            (TilestackError, "sample", {"precision": "fp8", "calibrate": []}),
        ):
            with self.subTest(options), self.assertRaisesRegex(error, message):
                compile_product(**options)

    def test_bad_models(self):
        for error, message, arguments in (
            (TilestackError, "model.mlir:5:8: error", [PRODUCT.replace("matmul", "nothing")]),
            (TypeError, "pathlib.Path", ["model.mlir"]),
            (TypeError, "no example inputs", [PRODUCT, X]),
            (TypeError, "expected a torch.nn.Module", [None]),
        ):
            with self.subTest(message), self.assertRaisesRegex(error, message):
                tilestack.compile(*arguments)


class EntryPoints(unittest.TestCase):
    def test_share_weights(self):
        program = tilestack.compile(ENTRIES, entry=["add", "both"], tiles=2, weights={"w": K})
        add, both = program.entries.values()
        np.testing.assert_array_equal(add(Q), Q + K)
        with self.assertRaisesRegex(TilestackError, "'both.arg2' has not been set"):
            both(Q)
        program.set_weights({"w": 3 * K, "both.arg2": K})
        np.testing.assert_array_equal(both(Q), [3 * Q * K, Q - K])
        program.save("entries.ipuexe")
        # An entry point keeps the card alive.
        del program
        np.testing.assert_array_equal(add(Q), Q + 3 * K)
        self.assertEqual([add.report["entry"], both.report["entry"]], ["add", "both"])
        self.assertEqual([info.position for info in both.inputs], [0, 1, 2])

        loaded = tilestack.load("entries.ipuexe", {"w": Q})
        np.testing.assert_array_equal(loaded.entries["add"](Q), 2 * Q)
        with self.assertRaisesRegex(TilestackError, "several entry points"):
            loaded(Q)
        self.assertEqual(compile_difference("a", "b").entries, {})

    def test_need_the_parameters_of_work_done_at_upload(self):
        program = tilestack.compile(SCALED, entry=["add", "scale"], tiles=2, weights={"w": K})
        add, scale = program.entries.values()
        np.testing.assert_array_equal(add(Q), Q + K)
        with self.assertRaisesRegex(TilestackError, "'v' has not been set"):
            scale(Q)
        program.set_weights({"v": Q})
        np.testing.assert_array_equal(scale(Q), Q + K * Q)


unittest.main()
