"""Runs OPH universes, ensembles of them and pinned dipoles, and opens their directories.

docs/universe-dataset.md, docs/ensembles.md and docs/dipoles.md define the arrays.
"""

from ._dipoles import DipoleOptions, Dipoles, dipoles, open_dipoles
from ._ensembles import Ensemble, ensemble, open_ensemble
from ._runs import Options, Universe, open, resume, run

__all__ = [
    "DipoleOptions",
    "Dipoles",
    "Ensemble",
    "Options",
    "Universe",
    "dipoles",
    "ensemble",
    "open",
    "open_dipoles",
    "open_ensemble",
    "resume",
    "run",
]
