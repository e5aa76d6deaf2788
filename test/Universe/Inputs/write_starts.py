"""Saves loads and offsets of level 0, good and bad, as NumPy's users do."""

from pathlib import Path

import numpy as np

generator = np.random.default_rng(5)
loads = generator.integers(0, 64, 240)
np.save("loads.npy", loads)
for name in "i1", "u1", ">i2", "u2", "i4", ">u4", ">i8", "u8", "f4", ">f8":
    np.save(f"same-{name.strip('>')}.npy", np.asfortranarray(loads.astype(name).reshape(20, 12)))
np.save("bits.npy", loads > 31)
np.save("signed.npy", generator.integers(-31, 32, 240))
np.save("glue.npy", glue := generator.integers(-15, 16, 30))
np.save("seams.npy", np.append(np.zeros(600), glue))

# These two are of level 2. End a of a glue seam is on the lower-numbered cell.
np.save("full.npy", np.full(3840, 31))
np.save("leaning.npy", np.full(480, 15))

np.save("short.npy", loads[1:])
np.save("turned.npy", loads.reshape(12, 20))
np.save("high.npy", np.where(np.arange(240) == 7, 256, loads))
np.save("halves.npy", loads + 0.5)
np.save("nan.npy", loads * np.nan)
np.save("complex.npy", loads * 1j)
np.save("objects.npy", loads.astype(object))
np.save("internal.npy", np.ones(630))
Path("cut.npy").write_bytes(Path("loads.npy").read_bytes()[:-8])
Path("text.npy").write_text("0 1 2 3 4 5 6 7 8")
