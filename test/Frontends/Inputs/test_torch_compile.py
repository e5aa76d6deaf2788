"""torch.compile(backend="tilestack"), and programs of torch.export."""

import copy
import io
import unittest
from unittest import mock

import numpy as np
import tilestack
import torch
from tilestack import TilestackError
from torch import nn
from torch.testing import assert_close

torch.manual_seed(0)


class Counter(nn.Module):
    def __init__(self):
        super().__init__()
        self.total = nn.Buffer(torch.zeros(4))

    def forward(self, x):
        self.total += x
        return self.total * 2


class Scaler(nn.Module):
    def __init__(self):
        super().__init__()
        self.linear = nn.Linear(4, 4)

    def forward(self, x, *, shift):
        return {"y": self.linear(x) * torch.tensor([1.0, 2, 3, 4]) + shift}


class BackendTest(unittest.TestCase):
    def compile(self, model, **options):
        torch.compiler.reset()
        self.programs = []
        options = {"tiles": 2, "on_compile": self.programs.append, **options}
        return torch.compile(model, backend="tilestack", options=options)

    def test_each_shape_is_compiled_once(self):
        model = nn.Sequential(nn.Linear(8, 4), nn.Tanh())
        compiled = self.compile(model)
        for rows in 2, 3, 5, 3:
            x = torch.randn(rows, 8)
            assert_close(compiled(x), model(x))
        self.assertEqual([p.results[0].shape[0] for p in self.programs], [2, 3, 5])

    def test_weights_are_uploaded_when_they_change(self):
        model, x = nn.Sequential(nn.Linear(8, 4), nn.BatchNorm1d(4)).eval(), torch.randn(2, 8)
        compiled = self.compile(model)
        compiled(x)
        (program,) = self.programs
        self.assertEqual([i.shape for i in program.inputs if not i.is_parameter], [(2, 8)])
        with mock.patch.object(program, "set_weights", wraps=program.set_weights) as upload:
            compiled(x)
            upload.assert_not_called()
            model[0].bias.data += 1
            model[1].running_mean.numpy()[0] = 3
            assert_close(compiled(x), model(x))
            self.assertEqual(upload.call_count, 2)

    def test_graph_breaks_and_numbers(self):
        def apply(x, factor, count):
            y = x.exp() * factor
            return (y + count if y.sum() > 10 else y - count), x.shape[0]

        compiled = self.compile(apply)
        for arguments in [(torch.ones(n), n / 2, n) for n in (2, 3, 4)]:
            assert_close(compiled(*arguments), apply(*arguments))

    def test_changes_reach_the_caller(self):
        model, x = Counter(), torch.arange(4.0)
        compiled, twin = self.compile(model), copy.deepcopy(model)
        for _ in range(2):
            assert_close((compiled(x), model.total), (twin(x), twin.total))

    def test_parameter_is_changed_without_gradients(self):
        def step(weight):
            with torch.no_grad():
                weight.add_(1)
            return weight * 2

        weight = nn.Parameter(torch.ones(2))
        self.assertEqual(self.compile(step)(weight).tolist(), [4, 4])
        self.assertEqual((weight.tolist(), weight.is_leaf), ([2, 2], True))

    def test_batch_norm_updates_its_statistics(self):
        model = nn.Sequential(nn.BatchNorm1d(4))
        compiled, twin = self.compile(model), copy.deepcopy(model)
        for x in torch.randn(2, 5, 4):
            assert_close((compiled(x), model.state_dict()), (twin(x), twin.state_dict()))

    def test_strides_of_arguments(self):
        def flatten(x):
            return (x * 2).permute(0, 2, 3, 1).view(-1)

        def slide(x):
            return x.as_strided((2, 2), (1, 2)) + 1

        x = torch.randn(2, 3, 2, 4).to(memory_format=torch.channels_last)
        assert_close(self.compile(flatten)(x), flatten(x))
        x = torch.randn(3, 3)
        assert_close(self.compile(slide)(x), slide(x))
        with self.assertRaisesRegex(TilestackError, "as_strided"):
            self.compile(slide)(x[:, 1:])

    def test_numpy_arguments(self):
        for x in np.float32([1, 2, 3]), np.float32([[2]]):
            np.testing.assert_equal(self.compile(lambda x: x + 1)(x), x + 1, strict=True)

    def test_branches_and_loops(self):
        def apply(x):
            x = torch.cond(x.sum() > 0, torch.exp, torch.neg, (x,))
            return torch.while_loop(lambda x: x.sum() < 20, lambda x: (x + 4,), (x,))

        compiled = self.compile(apply)
        for x in torch.ones(2), -torch.ones(2):
            assert_close(compiled(x), apply(x))

    def test_views_stay_views(self):
        def apply(x):
            y = x + 1
            row, column, wide = x[1], y.T[0], y[:1].expand(5, 3)
            torch._dynamo.graph_break()
            row.mul_(2)
            torch._dynamo.graph_break()
            column.zero_()
            return y, wide, x[:0] + 1

        x, twin = (torch.arange(9.0).view(3, 3)[1:] for _ in range(2))
        assert_close((self.compile(apply)(x), x), (apply(twin), twin))

    def test_types_are_kept(self):
        def apply(x):
            return x.bfloat16(), x > 0, x.argmax(), x.sum()

        x = torch.randn(8)
        with torch.inference_mode():
            assert_close(self.compile(apply)(x.clone()), apply(x))

    def test_backward_is_refused(self):
        y = self.compile(nn.Sequential(nn.Linear(4, 4)))(torch.ones(4))
        with self.assertRaisesRegex(TilestackError, "inference only"):
            y.relu_().sum().backward()

        def scale(x, factor):
            x.mul_(factor)

        x, factor = torch.ones(3), torch.ones(3, requires_grad=True)
        self.compile(scale)(x, factor)
        with self.assertRaisesRegex(TilestackError, "inference only"):
            (x + factor).sum().backward()

    def test_errors_name_the_cause(self):
        with self.assertRaisesRegex(Exception, "there is no option 'precison'"):
            self.compile(lambda x: x + 1, precison="f16")(torch.ones(2))
        with self.assertRaisesRegex(TilestackError, r"test_torch_compile.py:\d+.*digamma"):
            self.compile(lambda x: x.digamma())(torch.ones(2))
        for function in (lambda x: x.argmax().item()), (lambda x: x.nonzero()):
            whole = torch.compile(function, backend="tilestack", fullgraph=True)
            with self.assertRaisesRegex(TilestackError, "depends on data"):
                whole(torch.ones(2))


class ExportedProgramTest(unittest.TestCase):
    def test_saved_program_has_its_own_examples(self):
        model, (x, shift), file = Scaler(), torch.randn(2, 3, 4), io.BytesIO()
        torch.export.save(torch.export.export(model, (x,), {"shift": shift}), file)
        program = tilestack.compile(torch.export.load(file), tiles=2)
        self.assertEqual([info.name for info in program.inputs], ["x", "shift"])
        assert_close(torch.from_numpy(program(shift, shift=x)["y"]), model(shift, shift=x)["y"])

    def test_keywords_need_their_names(self):
        class Difference(nn.Module):
            def forward(self, x, a, b):
                return x + a - b

        x, a, b = torch.randn(3, 4)
        exported = torch.export.export(Difference(), (x,), {"b": b, "a": a})
        program = tilestack.compile(exported, tiles=2)
        assert_close(torch.from_numpy(program(x, a=a, b=b)), x + a - b)
        with self.assertRaisesRegex(TypeError, "exported with 'b' as a keyword"):
            program(x, a, b)
        with self.assertRaisesRegex(TypeError, "too many positional arguments"):
            tilestack.compile(exported, x, a, b, tiles=2)

    def test_numbers_are_compiled_in(self):
        model, x = Scaler(), torch.randn(4)
        exported = torch.export.export(model, (x,), {"shift": 0.5})
        program = tilestack.compile(exported, tiles=2)
        assert_close(torch.from_numpy(program(x, shift=0.5)["y"]), model(x, shift=0.5)["y"])
        with self.assertRaisesRegex(TypeError, "compiled for shift=0.5, not for 2"):
            program(x, shift=2.0)
        with self.assertRaisesRegex(TilestackError, "shift"):
            tilestack.compile(exported, x, shift=2.0, tiles=2)

    def test_statistics_of_batch_norm_are_state(self):
        model, batches = nn.BatchNorm1d(4), torch.randn(2, 5, 4)
        exported = torch.export.export(copy.deepcopy(model), (batches[0],))
        program = tilestack.compile(exported, tiles=2)
        for x in batches:
            assert_close(torch.from_numpy(program(x)), model(x))
        state = {name: torch.tensor(array) for name, array in program.state.items()}
        assert_close(state, dict(model.named_buffers()))

    def test_examples_fix_dynamic_shapes(self):
        model, x = nn.Linear(4, 2), torch.randn(5, 4)
        rows = [{0: torch.export.Dim("rows")}]
        exported = torch.export.export(model, (x[:3],), dynamic_shapes=rows).run_decompositions()
        assert_close(torch.from_numpy(tilestack.compile(exported, x, tiles=2)(x)), model(x))
        with self.assertRaises(TilestackError):
            tilestack.compile(exported, torch.randn(5, 3), tiles=2)


unittest.main()
