"""The containers that a PyTorch module takes and returns, and what it changes."""

import dataclasses
import pickle
import unittest
from collections import OrderedDict

import numpy as np
import tilestack
import torch
from tilestack import TilestackError
from torch import nn
from transformers import BatchEncoding
from transformers.modeling_outputs import BaseModelOutput

A, B, C = torch.tensor([[1.0, -2], [10, 20], [100, 200]])


@dataclasses.dataclass
class Box:
    wide: torch.Tensor
    high: torch.Tensor | None = None


torch.export.register_dataclass(Box)


def make_module(forward, buffers=(), **attributes):
    module = type("Model", (nn.Module,), {"forward": forward})()
    for name in buffers:
        module.register_buffer(name, torch.zeros(2))
    vars(module).update(attributes)
    return module


def compile_forward(forward, *examples, **keywords):
    return tilestack.compile(make_module(forward), *examples, tiles=2, **keywords)


def save_and_load(program):
    program.save("program.ipuexe")
    return tilestack.load("program.ipuexe")


class ArgumentTest(unittest.TestCase):
    def test_dictionaries_keep_their_order(self):
        for kind in dict, OrderedDict, BatchEncoding:
            d = kind({"z": A, "a": B})
            program = compile_forward(lambda _, d: torch.cat(list(d.values())), d)
            for each in program, save_and_load(program):
                # Flat arrays come in the order of `inputs`, which is sorted.
                for arguments in [d], [{"a": B, "z": A}], [B, A]:
                    self.assertEqual(each(*arguments).tolist(), [1, -2, 10, 20])

    def test_tokenizer_output_is_matched_by_name(self):
        def forward(_, input_ids, attention_mask=None, token_type_ids=None, **settings):
            return input_ids - attention_mask

        batch = BatchEncoding({"input_ids": B, "attention_mask": A})
        for program in compile_forward(forward, A, B), compile_forward(forward, **batch):
            loaded = save_and_load(program)
            for result in program(batch), program(**batch), program(B, A), loaded(batch):
                self.assertEqual(result.tolist(), [9, 22])
        with self.assertRaisesRegex(TypeError, "but no 'token_type_ids'"):
            program(BatchEncoding({**batch, "token_type_ids": C}))
        with self.assertRaisesRegex(TypeError, "did you mean 'precision'"):
            compile_forward(forward, A, B, precison="f16")

    def test_dataclass_none_list_and_settings(self):
        def forward(_, box, absent, parts, mode, *, weights, double=False):
            assert absent is None and box.high is None and mode == "sum"
            return sum(parts + [box.wide * weights]) * (2 if double else 1)

        examples = Box(A), None, [B, C], "sum"
        program = compile_forward(forward, *examples, double=True, kwargs={"weights": A})
        self.assertEqual(program(*examples, weights=B).tolist(), [240, 360])
        with self.assertRaisesRegex(TypeError, "mode='sum', not for 'mean'"):
            program(Box(A), None, [B, C], "mean", weights=B)
        with self.assertRaisesRegex(TypeError, "absent=None, not for an array"):
            program(Box(A), A, [B, C], "sum", weights=B)

    def test_numbers_are_inputs_unless_the_trace_needs_them(self):
        self.assertEqual(compile_forward(lambda _, x, n: x * n, A, 2)(A, 3).tolist(), [3, -6])
        program = compile_forward(lambda _, x, flip: -x if flip else x, A, True)
        self.assertEqual(program(B, True).tolist(), [-10, -20])
        with self.assertRaisesRegex(TypeError, "flip=True, not for False"):
            program(B, False)

    def test_one_tensor_as_two_examples(self):
        self.assertEqual(compile_forward(lambda _, x, y: x - y, A, A)(B, A).tolist(), [9, 22])


class ResultTest(unittest.TestCase):
    def test_results_are_flat_and_named(self):
        def forward(_, x):
            return {"z": Box(x + 1, x + 2), "none": None, "top": x.max(0), "size": len(x)}

        results = compile_forward(forward, A)(B)
        flat = [[11, 21], [12, 22], 20, 1, 2]
        for each in results, results[:], pickle.loads(pickle.dumps(results)):
            self.assertEqual([array.tolist() for array in each], flat)
        self.assertIs(results["z"].high, results[1])
        self.assertEqual((results["none"], results["top"].indices), (None, 1))
        self.assertEqual(list(results.keys()), ["z", "none", "top", "size"])
        self.assertIsInstance(results.tree["z"], Box)

    def test_only_result_is_an_array_with_a_name(self):
        result = compile_forward(lambda _, x: BaseModelOutput(last_hidden_state=-x), A)(B)
        for each in torch.from_numpy(result), result.last_hidden_state, result["last_hidden_state"]:
            self.assertEqual(each.tolist(), [-10, -20])
        self.assertEqual((result[1], result.sum(), type(result + 1)), (-20, -30, np.ndarray))

    def test_unknown_class_is_named(self):
        with self.assertRaisesRegex(TilestackError, "the result cache is a range"):
            compile_forward(lambda _, x: {"y": x, "cache": range(2)}, A)


class MutationTest(unittest.TestCase):
    def test_rows_that_are_assigned_cost_in_step_with_their_number(self):
        def forward(_, x):
            out = torch.zeros_like(x)
            for t in range(len(x)):
                out[t] = out[t - 1] + x[t]
            out[-1, -2], out[:, 0] = 7, 3
            return out

        cycles = []
        for count in 24, 96:
            x = torch.arange(256.0 * count).view(count, 256) % 7
            program = compile_forward(forward, x)
            self.assertEqual(program(x).tolist(), forward(None, x).tolist())
            cycles.append(program.report["cycles"])
        self.assertLess(cycles[1], 7 * cycles[0])

    def test_changed_argument_is_no_result(self):
        x = A.clone()
        program = tilestack.compile(nn.Sequential(nn.ReLU(inplace=True)), x, tiles=2)
        self.assertEqual((program(x).tolist(), x.tolist()), ([1, 0], [1, -2]))

    def test_changed_tensors_are_state(self):
        def add_in_place(self, x):
            self.h.add_(x)
            return self.h * 2

        def assign(self, x):
            self.h = self.h + x
            return self.h * 2

        def delay(self, x):
            previous = self.h.clone()
            self.h[:] = x
            return previous + x

        for model in (
            make_module(add_in_place, ["h"]),
            make_module(add_in_place, h=torch.ones(2)),
            make_module(assign, ["h"]),
            make_module(assign, h=torch.tensor([3.0, 4])),
            make_module(delay, ["h"]),
        ):
            first = model.h.tolist()
            with self.subTest(model.forward.__name__, h=first):
                program = tilestack.compile(model, A, tiles=2)
                self.assertEqual(model.h.tolist(), first)
                for x in A, B, C:
                    self.assertEqual(program(x).tolist(), model(x).tolist())
                self.assertEqual(program.state["h"].tolist(), model.h.tolist())
                program.reset_state()
                self.assertEqual(program.state["h"].tolist(), first)

    def test_state_of_many_types(self):
        def forward(self, x):
            self.rows[self.count % 3] = x
            self.count += 1
            self.flags.logical_not_()
            self.bytes += 100
            self.halves *= 2

        model = make_module(forward)
        model.rows, model.count = nn.Buffer(torch.zeros(3, 2)), nn.Buffer(torch.tensor(1))
        model.flags = nn.Buffer(torch.arange(9) % 4 == 0)
        model.bytes = nn.Buffer(torch.tensor([1, 200], dtype=torch.uint8))
        model.halves = nn.Buffer(torch.tensor([1, -3], dtype=torch.bfloat16))
        program = save_and_load(tilestack.compile(model, A, tiles=2))
        for x in A, B, C:
            program(x), model(x)
        self.assertEqual(
            {name: array.tolist() for name, array in program.state.items()},
            {name: tensor.tolist() for name, tensor in model.named_buffers()},
        )

    def test_other_changes_that_last_are_refused(self):
        def start(self, x):
            self.h = x if self.h is None else self.h + x
            return self.h * 2

        def grow(self, x):
            self.h = torch.cat([self.h, x])
            return self.h.sum()

        def count(self, x):
            self.h += 1
            return x * self.h

        def collect(self, x):
            self.h.append(x)
            return sum(self.h)

        def add_to_view(self, x):
            self.h.add_(x)
            return self.whole * 2

        whole = torch.zeros(4)
        for model in (
            make_module(start, h=None),
            make_module(grow, ["h"]),
            make_module(count, h=0),
            make_module(collect, h=[]),
            make_module(add_to_view, h=whole[:2], whole=whole),
        ):
            before = repr(model.h)
            with self.subTest(model.forward.__name__, h=before):
                with self.assertRaisesRegex(TilestackError, "changes 'h'|'h' and 'whole' share"):
                    tilestack.compile(model, A, tiles=2)
                self.assertEqual(repr(model.h), before)

    def test_attributes_that_no_result_depends_on(self):
        def forward(self, x):
            self.calls += 1
            self.scratch.copy_(x * torch.tensor([2, 3]))
            if not hasattr(self, "table"):
                self.table = torch.arange(2)
            self.last = self.scratch + self.table
            return self.last

        model = make_module(forward, ["calls", "scratch"], last=torch.zeros(2))
        program = tilestack.compile(model, A, tiles=2)
        self.assertEqual([program(x).tolist() for x in (A, B)], [[2, -5], [20, 61]])
        self.assertEqual(list(program.state), ["calls", "scratch"])
        self.assertEqual(model(B).tolist(), [20, 61])
        self.assertEqual(model.calls.tolist(), [1, 1])

    def test_random_ops_are_refused(self):
        with self.assertRaisesRegex(TilestackError, "rand.*: random ops are refused"):
            compile_forward(lambda self, x: x + torch.rand_like(x), A)


unittest.main()
