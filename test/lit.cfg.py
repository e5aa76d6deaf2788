"""Configures lit. A test that reads ../shared says `REQUIRES: shared`."""

import os
from pathlib import Path

import lit.formats

source = Path(config.tile_source_dir)
binary = Path(config.tile_binary_dir)
shared = source.parent / "shared"

config.name = "Tilestack"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".test"]
config.excludes = ["Inputs", "unit"]
config.test_source_root = str(source / "test")
config.test_exec_root = str(binary / "test")
config.environment["PATH"] = os.pathsep.join(
    [str(binary / "bin"), config.llvm_tools_dir, os.environ["PATH"]]
)
config.environment["PYTHONDONTWRITEBYTECODE"] = "1"
config.substitutions += [
    ("%cc", config.cc),
    (
        "%configure",
        f"cmake -G Ninja -DCMAKE_C_COMPILER={config.cc} -DCMAKE_CXX_COMPILER={config.cxx}",
    ),
    ("%install", f"cmake --install {binary}"),
    ("%python", config.python),
    ("%root", str(source)),
    ("%shared", str(shared)),
    ("%tools", str(binary / "bin")),
]
if shared.is_dir():
    config.available_features.add("shared")
