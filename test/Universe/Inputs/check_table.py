"""Checks an ensemble's table against NumPy, on the statistics of runs that were made one by one.

check_table.py TABLE POINT RUN...
"""

import csv
import sys
from pathlib import Path

import numpy as np

with Path(sys.argv[1]).open() as file:
    rows = [row for row in csv.DictReader(file) if row["point"] == sys.argv[2]]
runs = [dict(np.load(Path(path, "stats.npz"))) for path in sys.argv[3:]]
assert {int(row["runs"]) for row in rows} == {len(runs)}

columns = {}
for name in runs[0].keys() - {"seconds", "open_cuts"}:
    values = np.stack([run[name][[int(row["sweep"]) - 1 for row in rows]] for run in runs])
    bins = {f"{name}_{i}": values[..., i] for i in range(6)} if values.ndim == 3 else {name: values}
    for stem, cells in bins.items():
        columns[f"{stem}_mean"] = cells.mean(axis=0)
        columns[f"{stem}_se"] = cells.std(axis=0, ddof=1) / np.sqrt(len(runs))
assert columns["V_se"].any(), "the runs do not differ"
assert columns.keys() == {name for name in rows[0] if name.endswith(("_mean", "_se"))}
for name, expected in columns.items():
    found = [float(row[name]) for row in rows]
    np.testing.assert_allclose(found, expected, rtol=1e-12, atol=1e-12, err_msg=name)
print("sweeps", *(row["sweep"] for row in rows), "agree")
