"""Configures lit.

A test that reads ../shared says `REQUIRES: shared`, and one that caps its memory says
`UNSUPPORTED: sanitizer`. `%preload` goes before a foreign program that loads our libraries.
"""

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
config.environment["TILE_TOOLS"] = str(binary / "bin")
config.environment["PYTHONDONTWRITEBYTECODE"] = "1"
config.environment["TILE_BROWSER"] = os.environ.get("TILE_BROWSER", "chromium")

preload = ""
if config.sanitizer:
    config.available_features.update(["sanitizer", f"{config.sanitizer}-sanitizer"])
    config.environment.update(x.split("=", 1) for x in config.sanitizer_environment.split(";"))
    config.environment["LDFLAGS"] = config.sanitizer_link_flags
    # ASan looks for libstdc++'s functions as it starts, and Python never frees everything.
    preload = (
        f"env LD_PRELOAD={config.sanitizer_runtime}:libstdc++.so.6 LSAN_OPTIONS=detect_leaks=0"
    )

# The scripts that judge universes share the fuzzer's modules.
universe_scripts = (
    f"env PYTHONPATH={source}/utils/fuzz {config.python} {source}/test/Universe/Inputs"
)

config.substitutions += [
    ("%cc", f"{config.cc} {config.sanitizer_link_flags}"),
    ("%change-each", f"{universe_scripts}/change_each.py"),
    (
        "%configure",
        f"cmake -G Ninja -DCMAKE_C_COMPILER={config.cc} -DCMAKE_CXX_COMPILER={config.cxx}",
    ),
    ("%install", f"cmake --install {binary}"),
    ("%manual", f"{config.python} {source}/test/Docs/Inputs/manual.py"),
    (
        "%mpirun",
        # Open MPI never frees all that it takes as it starts.
        "env LSAN_OPTIONS=detect_leaks=0 mpirun --allow-run-as-root --oversubscribe --bind-to none "
        "--mca pml ob1 --mca btl self,vader",
    ),
    ("%plain-model", f"{universe_scripts}/plain_model.py"),
    ("%preload", preload),
    ("%python", config.python),
    ("%root", str(source)),
    ("%runs", f"{universe_scripts}/runs.py"),
    ("%shared", str(shared)),
    ("%tools", str(binary / "bin")),
]
if shared.is_dir():
    config.available_features.add("shared")
