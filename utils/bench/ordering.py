#!/usr/bin/env python3
"""Compiles scans, scatters and sorts for the whole card, and checks them against their frontends.

Needs a Python with Tilestack, PyTorch and JAX.
"""

import argparse
from collections.abc import Callable
from typing import Any

from harness import print_header, print_row, read_cpu_seconds


def list_calls() -> dict[str, tuple[Any, ...]]:
    """For each title, a model and its arguments."""
    import jax.numpy as jnp
    import torch

    class Call(torch.nn.Module):  # type: ignore[misc]
        def __init__(self, function: Callable[..., Any]) -> None:
            super().__init__()
            self.function = function

        def forward(self, *tensors: torch.Tensor) -> Any:
            return self.function(*tensors)

    torch.manual_seed(0)
    top = Call(lambda x: x.topk(50))
    add_rows = Call(lambda x, index, rows: x.index_add(0, index, rows))
    return {
        "`jnp.cumsum` of 1,000,000": (jnp.cumsum, torch.rand(1_000_000).numpy()),
        "`topk(50)` of 50,000": (top, torch.randn(50_000)),
        "`topk(50)` of 16 × 50,257": (top, torch.randn(16, 50_257)),
        "`jnp.sort` of 50,000": (jnp.sort, torch.randn(50_000).numpy()),
        "`index_add` of 10,000 rows of 64 into 10,000": (
            add_rows,
            *(torch.rand(10_000, 64), torch.randint(10_000, [10_000]), torch.rand(10_000, 64)),
        ),
    }


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    import numpy as np
    import tilestack

    tilestack.set_threads(1)
    calls = list_calls()
    print_header(["Call"], ["Simulated cycles", "Export and compile, CPU s"])
    for title, (model, *arguments) in calls.items():
        start = read_cpu_seconds()
        program = tilestack.compile(model, *arguments)
        seconds = read_cpu_seconds() - start
        np.testing.assert_allclose(program(*arguments), model(*arguments), rtol=1e-5)
        print_row(title, program.report["cycles"], f"{seconds:.1f}")


if __name__ == "__main__":
    main()
