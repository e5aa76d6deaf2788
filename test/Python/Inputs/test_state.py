"""Program.state, on a model that logs its inputs."""

import unittest

import numpy as np
import tilestack
from tilestack import TilestackError

LOG = """
ml_program.global private mutable @count(dense<0> : tensor<i32>) : tensor<i32>
ml_program.global private mutable @rows(dense_resource<__elided__> : tensor<4x32xf32>)
    : tensor<4x32xf32>
func.func @log(%x: tensor<1x32xf32>, %w: tensor<32x16xf32> {mid.parameter, mid.name = "w"})
    -> tensor<4x16xf32> {
  %count = ml_program.global_load @count : tensor<i32>
  %one = arith.constant dense<1> : tensor<i32>
  %next = arith.addi %count, %one : tensor<i32>
  ml_program.global_store @count = %next : tensor<i32>
  %number = tensor.extract %count[] : tensor<i32>
  %at = arith.index_cast %number : i32 to index
  %old = ml_program.global_load @rows : tensor<4x32xf32>
  %new = tensor.insert_slice %x into %old[%at, 0] [1, 32] [1, 1]
      : tensor<1x32xf32> into tensor<4x32xf32>
  ml_program.global_store @rows = %new : tensor<4x32xf32>
  %zero = arith.constant dense<0.0> : tensor<4x16xf32>
  %y = linalg.matmul ins(%new, %w : tensor<4x32xf32>, tensor<32x16xf32>)
      outs(%zero : tensor<4x16xf32>) -> tensor<4x16xf32>
  return %y : tensor<4x16xf32>
}"""
RNG = np.random.default_rng(0)
# F16 holds these numbers, and all their sums of products.
FIRST, ROWS, W = (RNG.integers(-3, 4, shape) for shape in [(4, 32), (4, 1, 32), (32, 16)])


class StateTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        tilestack.compile(LOG, tiles=4, precision="f16").save("log.ipuexe")

    def setUp(self):
        self.program = tilestack.load("log.ipuexe", {"w": W, "rows": FIRST})
        self.state = self.program.state

    def expect(self, count, rows):
        self.assertEqual(self.state["count"], count)
        np.testing.assert_array_equal(self.state["rows"], rows)

    def test_listing(self):
        self.assertEqual(sorted(self.state), ["count", "rows"])
        shapes = {info.name: (info.shape, info.dtype) for info in self.state.tensors}
        self.assertEqual(shapes, {"count": ((), np.int32), "rows": ((4, 32), np.float32)})
        self.assertNotIn("w", self.state)
        self.expect(0, FIRST)

    def test_calls_and_reset(self):
        rows = FIRST.copy()
        for number, row in enumerate(ROWS):
            rows[number] = row
            np.testing.assert_array_equal(self.program(row), rows @ W)
            self.expect(number + 1, rows)
        self.program.reset_state()
        self.expect(0, FIRST)

    def test_saving_and_restoring(self):
        self.program(ROWS[0])
        saved = dict(self.state)
        second = self.program(ROWS[1])
        self.program(ROWS[2])
        self.state.update(saved)
        np.testing.assert_array_equal(self.program(ROWS[1]), second)

    def test_profiles_leave_it_alone(self):
        self.program(ROWS[0])
        self.program.profile("log.html")
        self.expect(1, [*ROWS[0], *FIRST[1:]])

    def test_failed_call(self):
        self.state["count"] = 4
        with self.assertRaisesRegex(TilestackError, "slice reaches outside"):
            self.program(ROWS[0])
        self.state["count"] = 3
        for use in (lambda: self.state["rows"], lambda: self.program(ROWS[0])):
            with self.assertRaisesRegex(TilestackError, "'rows' was lost in a call that failed"):
                use()
        self.state["rows"] = -FIRST
        self.program(ROWS[0])
        self.expect(4, [*-FIRST[:3], *ROWS[0]])

    def test_refusals_change_nothing(self):
        self.program(ROWS[0])
        for value, message in (
            (np.zeros(3), "state 'rows'.*shape|state 'rows'.*f32\\[4, 32\\]"),
            (np.full((4, 32), 1e6), "state 'rows'"),
            (np.full((4, 32), np.inf), "state 'rows'.*infinit"),
        ):
            with self.subTest(message), self.assertRaisesRegex(TilestackError, message):
                self.state["rows"] = value
        with self.assertRaises(TilestackError):
            self.program(np.zeros(5))
        with self.assertRaises(KeyError):
            self.state.update({"count": 3, "nothing": 0})
        with self.assertRaises(ValueError):
            self.state["rows"][0] = 1
        self.expect(1, [*ROWS[0], *FIRST[1:]])

    def test_elided_value_is_needed(self):
        with self.assertRaisesRegex(TilestackError, "state 'rows' has not been set"):
            tilestack.load("log.ipuexe", {"w": W})(ROWS[0])


unittest.main()
