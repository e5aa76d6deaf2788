"""The workers of a default Pool compile after their parent has, or say that they cannot."""

import multiprocessing
import unittest

import jax.numpy as jnp
import numpy as np
import tilestack
import torch

# Large enough for PyTorch to copy it on several threads.
X = torch.randn(256, 512)


def compile_torch():
    return tilestack.compile(torch.nn.ReLU(), X, tiles=8)(X)


def compile_jax():
    tilestack.compile(jnp.negative, np.ones(4, np.float32), tiles=2)


torch.set_num_threads(2)
compile_torch()
compile_jax()
with multiprocessing.get_context("fork").Pool(1) as pool:
    np.testing.assert_array_equal(pool.apply_async(compile_torch).get(120), X.numpy().clip(0))
    with unittest.TestCase().assertRaisesRegex(tilestack.TilestackError, "'spawn'"):
        pool.apply_async(compile_jax).get(120)
