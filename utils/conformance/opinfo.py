#!/usr/bin/env python3
"""Runs samples of every op in PyTorch's OpInfo database through tilestack.compile.

Fails if a result is wrong, or if under 97% of the samples that the frontend lowers are right.
Random ops and those that return uninitialised memory have no reference, and are not counted.
"""

import argparse
import itertools
import random
import re
import sys
from functools import partial
from typing import Any

import numpy as np
import runner
import torch
from torch.testing._internal.common_methods_invocations import op_db
from torch.utils import _pytree as pytree
from torch.utils._python_dispatch import TorchDispatchMode

GOAL = 0.97
# For the ops that take no float32.
OTHER_TYPES = (torch.int64, torch.complex64)
# Making all samples of some ops takes seconds.
MOST_SAMPLES = 64


class Sample(torch.nn.Module):
    """Calls an op with the sample's tensors as inputs, and the rest of it as constants."""

    def __init__(self, op: Any, sample: Any) -> None:
        super().__init__()
        leaves, structure = pytree.tree_flatten(((sample.input, *sample.args), sample.kwargs))

        def call(tensors: Any) -> Any:
            filled = [next(tensors) if isinstance(x, torch.Tensor) else x for x in leaves]
            args, kwargs = structure.unflatten(filled)
            return op.op(*args, **kwargs)

        self.call = call

    def forward(self, *tensors: torch.Tensor) -> Any:
        return self.call(iter(tensors))


class RefuseRandom(TorchDispatchMode):
    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if torch.Tag.nondeterministic_seeded not in op.tags:
            return op(*args, **kwargs or {})
        before = torch.get_rng_state()
        results = op(*args, **kwargs or {})
        if not torch.equal(before, torch.get_rng_state()):
            raise runner.NoReference(f"{op} is random")
        return results


def plant_specials(name: str, tensors: list[torch.Tensor]) -> None:
    """Plants none where PyTorch's own kernels disagree about it, as docs/python.md lists."""
    values = [torch.nan, torch.inf, -torch.inf, 0]
    if re.search("(var|std)_mean|(batch|instance|native_group|native_layer)_norm", name):
        values = [torch.nan, 0]
    elif "grid_sample" in name:
        tensors = tensors[:1]
    elif "attention" in name:
        tensors = tensors[2:3]
    for tensor in filter(torch.is_floating_point, tensors):
        for value in values[: (tensor.numel() + 1) // 2]:
            tensor.view(-1)[torch.randint(tensor.numel(), ())] = value


def make_case(op: Any, dtype: torch.dtype, number: int, options: Any) -> runner.Case:
    if op.has_nondeterministic_output or "empty" in op.name:
        raise runner.NoReference("its results are not determined")
    for seed in torch.manual_seed, random.seed, np.random.seed:
        seed(options.seed)
    samples = list(itertools.islice(op.sample_inputs("cpu", dtype, set_seed=False), MOST_SAMPLES))
    random.Random(f"{op.full_name} {options.seed}").shuffle(samples)
    if number >= len(samples):
        raise runner.NoReference("it has no more samples")
    sample = samples[number]
    leaves = pytree.tree_leaves((sample.input, sample.args, sample.kwargs))
    tensors = [leaf for leaf in leaves if isinstance(leaf, torch.Tensor)]
    model = Sample(op, sample)
    try:
        tensors = [x.detach().clone(memory_format=torch.contiguous_format) for x in tensors]
        if options.specials:
            plant_specials(op.name, tensors)
        with RefuseRandom():
            model(*map(torch.clone, tensors))
    except Exception as error:
        raise runner.NoReference(error) from None
    return runner.Case(model, tensors)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    runner.add_arguments(parser)
    parser.add_argument("--samples", type=int, default=2, help="how many to draw for each op")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--dtype", help="such as uint8; by default float32, if the op takes it")
    parser.add_argument("--specials", action="store_true", help="plant NaNs and infinities")
    options = parser.parse_args()

    dtypes = [getattr(torch, options.dtype)] if options.dtype else [torch.float32, *OTHER_TYPES]
    variant = f"{options.seed}{'-specials' * options.specials}"
    cases = {}
    for op in op_db:
        if dtype := next((t for t in dtypes if t in op.supported_dtypes("cpu")), None):
            for number in range(options.samples):
                name = f"{op.full_name}-{str(dtype).removeprefix('torch.')}-{variant}-{number}"
                cases[name] = partial(make_case, op, dtype, number, options)

    counts = runner.run(cases, options)
    lowered = sum(counts[verdict] for verdict in ("right", *runner.FAILURES))
    print(f"{counts['right']} of {lowered} right ({counts['right'] / max(lowered, 1):.1%})")
    return int(counts["wrong"] > 0 or counts["right"] < GOAL * lowered)


if __name__ == "__main__":
    sys.exit(main())
