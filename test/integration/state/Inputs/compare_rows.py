"""Reads the table of utils/bench/state.py. No figure of its second row may be much the larger."""

import sys

small, large = (line.replace(",", "").split("|")[2:-1] for line in sys.stdin.readlines()[2:])
assert len(small) == 4
for first, second in zip(map(int, small), map(int, large), strict=True):
    assert second < 1.3 * first, (small, large)
