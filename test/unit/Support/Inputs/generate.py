"""Writes the archives that NumPyTest.cpp reads, with NumPy as the reference."""

import zipfile

import numpy as np

values = np.arange(24, dtype=np.int32).reshape(2, 3, 4)
forms = {
    "plain": (values, (1, 0)),
    "fortran": (np.asfortranarray(values), (2, 0)),
    "big": (values.astype(">i4"), (3, 0)),
}
np.savez("stored.npz", **{name: array for name, (array, _) in forms.items()})
with zipfile.ZipFile("zip64.npz", "w", zipfile.ZIP_DEFLATED) as archive:
    zipfile.ZIP64_LIMIT = 0
    for name, (array, version) in forms.items():
        with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
            np.lib.format.write_array(member, array, version)
