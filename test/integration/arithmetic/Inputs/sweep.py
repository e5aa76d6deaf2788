"""Holds generated code to the meanings and accuracies of docs/arithmetic.md.

Prints each expression's greatest error in units of the last place, and fails if one is too great.
"""

import argparse
import sys
from collections.abc import Callable, Iterator
from functools import partial

import card
import emulated
import floats
import integers
import numpy as np
from cases import Case

SUITES: dict[str, Callable[[int, np.random.Generator], Iterator[Case]]] = {
    **{f"unary-{name}": partial(floats.unary, card.TYPES[name]) for name in ("f16", "f32")},
    **{f"binary-{name}": partial(floats.binary, card.TYPES[name]) for name in ("f16", "f32")},
    "halves": floats.halves,
    **{f"i{width}": partial(integers.arithmetic, width) for width in integers.WIDTHS},
    "shortcuts": integers.shortcuts,
    "expressions": integers.expressions,
    "conversions": integers.conversions,
    "f64": emulated.arithmetic,
    "f64-comparisons": emulated.comparisons,
    "f64-conversions": emulated.conversions,
    "narrow-floats": emulated.narrow_floats,
}
# So that a model's code and results fit its tiles.
CASES_PER_MODEL = 16


def inputs_at(op: card.Op, index: int) -> Iterator[str]:
    for operand in op.operands:
        if isinstance(operand, card.Op):
            yield from inputs_at(operand, index)
        elif operand.ndim:
            yield repr(operand[index].item())


def judge(case: Case, got: card.Array) -> bool:
    errors = case.errors(got)
    worst = int(errors.argmax())
    print(f"{errors[worst]:6.2f}  {case.op}")
    if errors[worst] <= case.ulps:
        return True
    print(
        f"FAILED at {np.count_nonzero(errors > case.ulps)} of {errors.size} points: "
        f"{', '.join(inputs_at(case.op, worst))} gives {got[worst].item()!r}, "
        f"not {case.expected[worst].item()!r}"
    )
    return False


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="+", choices=[*SUITES, "all"])
    parser.add_argument("--samples", type=int, default=2000, help="random values for each case")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    np.seterr(all="ignore")
    verdicts = []
    for suite in SUITES if "all" in options.suites else options.suites:
        drawn = SUITES[suite](options.samples, np.random.default_rng(options.seed))
        cases = [case.without_overflow() for case in drawn]
        for first in range(0, len(cases), CASES_PER_MODEL):
            batch = cases[first : first + CASES_PER_MODEL]
            results = card.run([case.op for case in batch])
            verdicts += [judge(case, got) for case, got in zip(batch, results, strict=True)]
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
