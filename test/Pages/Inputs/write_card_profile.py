"""Writes a made-up profile as a card would: each tile has its own clock, and one wraps."""

import sys

from samples import write_profile


def make_tile(number, clock):
    samples = []
    for kind, kernel, cycles in [
        ("compute", "card_gemm", 1000 + 200 * number),
        ("synchronization", "", 300 - 200 * number),
        ("exchange", "card_phase", 700),
    ]:
        times = {"startCycle": clock % 2**32, "endCycle": (clock + cycles) % 2**32}
        samples.append({"step": {"kind": kind, "kernel": kernel}, **times})
        clock += cycles
    return {"physicalTile": number, "samples": samples}


tiles = [make_tile(0, 123_456), make_tile(1, 2**32 - 500)]
write_profile(sys.argv[1], {"schemaVersion": 5, "clockHz": "1500000000", "tiles": tiles})
