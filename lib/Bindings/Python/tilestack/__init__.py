"""Compiles models for a simulated Graphcore C600, and runs OPH universes.

program = tilestack.compile(torch_module, example_input, precision="f16")
result = program(array)
"""

from . import _backend, universe
from ._compiler import compile
from ._generator import TextGenerator
from ._library import OutOfMemoryError, TilestackError, set_threads
from ._library import get_version as _get_version
from ._program import Program, TensorInfo, load

__all__ = [
    "OutOfMemoryError",
    "Program",
    "TensorInfo",
    "TextGenerator",
    "TilestackError",
    "compile",
    "load",
    "set_threads",
    "universe",
]
__version__ = _get_version()

_backend.register()
