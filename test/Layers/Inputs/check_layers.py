"""Holds the includes and the CMake links of a source tree to its table of layers."""

import re
import sys
from collections import defaultdict
from pathlib import Path

MLIR = "MLIR"
# These end the process if a thread cannot start.
THREADS = r"llvm::parallel(For|Sort|Transform|::TaskGroup)|DefaultThreadPool|std::async"
# RunRequest::options is documented as LLVM's JSON. All else is tile::Json.
LLVM_JSON = r"llvm::json|llvm/Support/JSON\.h"
LLVM_JSON_USERS = {"Universe.h", "RunRequest.cpp", "UniverseTest.cpp"}


def read_layers(root):
    """Maps each folder of the table to the folders that it may use."""
    section = (root / "docs/architecture.md").read_text().split("## Layers")[1].split("\n## ")[0]
    layers, allowed = {MLIR: {MLIR}}, {}
    for name, folders, uses in re.findall(r"^\| (.*) \| (`.*`) \|(.*)\|$", section, re.M):
        below = set().union(*(layers[use.strip()] for use in uses.split(",") if use.strip()))
        for folder in re.findall(r"`(.*?)/?`", folders):
            below = allowed[folder] = below | {folder}
        layers[name] = below
    return allowed


def find_folder(path, allowed):
    """The innermost folder of the table that holds `path`, which is relative to the root."""
    inner = Path(re.sub(r"^(lib|include/tile)/", "", str(path)))
    return next((str(folder) for folder in inner.parents if str(folder) in allowed), None)


def read_includes(root, allowed):
    """Yields each source with its folder and a folder that it includes."""
    for top in "include/tile", "lib", "tools":
        for source in sorted([*(root / top).rglob("*.h"), *(root / top).rglob("*.cpp")]):
            path = source.relative_to(root)
            folder = find_folder(path, allowed)
            yield path, folder, folder
            for header in re.findall(r'^#include ["<](.*)[">]', source.read_text(), re.M):
                if header.startswith("mlir/"):
                    yield path, folder, MLIR
                elif header.startswith("tile/"):
                    yield path, folder, find_folder(f"include/{header}", allowed)
                elif header.startswith("../"):
                    target = (source.parent / header).resolve().relative_to(root)
                    yield path, folder, find_folder(target, allowed)


def read_links(root, allowed):
    """Maps each folder to the other folders whose libraries it names."""
    owners, named = {MLIR: MLIR}, defaultdict(set)
    for top in "lib", "tools":
        for script in (root / top).rglob("CMakeLists.txt"):
            text = re.sub(r"#.*", "", script.read_text())
            folder = find_folder(script.relative_to(root), allowed)
            owners |= dict.fromkeys(re.findall(r"add_\w*library\((\w+)", text), folder)
            named[folder] |= set(re.findall(r"\b(?:Tile\w+|MLIR)\b", text))
    return {
        folder: {owners[name] for name in names if name in owners} - {folder}
        for folder, names in named.items()
    }


def reach(folder, links):
    found, pending = set(), {folder}
    while pending:
        found |= pending
        pending = {used for user in pending for used in links.get(user, ())} - found
    return found


def find_faults(root):
    allowed = read_layers(root)
    links = read_links(root, allowed)
    included = defaultdict(set)
    for path, folder, used in read_includes(root, allowed):
        included[folder].add(used)
        if folder is None:
            yield f"{path} is in no layer"
        elif used not in allowed[folder]:
            yield f"{path} may not include {used}"
        elif used not in reach(folder, links):
            yield f"{path} includes {used}, which {folder} does not link"
    for source in [*(root / "lib").rglob("*.cpp"), *(root / "tools").rglob("*.cpp")]:
        if source.name != "Parallel.cpp" and (use := re.search(THREADS, source.read_text())):
            yield f"{source.relative_to(root)} uses {use[0]}, not tile/Support/Parallel.h"
    for top in "include", "lib", "tools", "test", "utils":
        for source in [*(root / top).rglob("*.h"), *(root / top).rglob("*.cpp")]:
            if source.name not in LLVM_JSON_USERS and re.search(LLVM_JSON, source.read_text()):
                yield f"{source.relative_to(root)} uses llvm::json, not tile/Support/Json.h"
    for folder in allowed:
        if folder not in included:
            yield f"{folder} has no sources"
        for used in sorted(links.get(folder, set()) - included[folder]):
            yield f"{folder} links {used}, but includes nothing of it"


if __name__ == "__main__":
    sys.exit("\n".join(dict.fromkeys(find_faults(Path(sys.argv[1]).resolve()))) or None)
