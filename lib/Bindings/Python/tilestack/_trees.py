"""Arrays in containers: Python's own, and those that PyTorch and JAX know as pytrees."""

import copy
import sys
from collections import UserDict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class _Node:
    """One level of a container."""

    branches: Sequence[tuple[Any, Any]]
    """Pairs of a key and a value."""
    rebuild: Callable[[list[Any]], Any]
    """Makes the same container of other values."""
    structure: Any = None
    """The frontend's account of a registered class, with the values of its static fields."""


def get_key(entry: Any) -> Any:
    """The key, attribute or index in one step of a frontend's path."""
    return next((getattr(entry, f) for f in ("key", "name", "idx") if hasattr(entry, f)), entry)


def join(*keys: Any) -> str:
    """A name such as `layers.0.bias`."""
    return ".".join(filter(None, map(str, keys)))


def _open_registered(tree: Any) -> _Node | None:
    def is_branch(value: Any) -> bool:
        return value is not tree

    pytree, jax = sys.modules.get("torch.utils._pytree"), sys.modules.get("jax")
    if pytree and (definition := pytree.SUPPORTED_NODES.get(type(tree))):
        values, structure = pytree.tree_flatten(tree, is_branch)
        keys: Any = range(len(values))
        if definition.flatten_with_keys_fn:
            keys = [get_key(key) for key, _ in definition.flatten_with_keys_fn(tree)[0]]
        return _Node(list(zip(keys, values, strict=True)), structure.unflatten, structure)
    if jax and tree is not None and not jax.tree_util.all_leaves([tree]):
        paths, structure = jax.tree.flatten_with_path(tree, is_branch)
        return _Node([(get_key(key), v) for (key,), v in paths], structure.unflatten, structure)
    return None


def _refill(mapping: Mapping[Any, Any], values: list[Any]) -> Any:
    refilled: Any = copy.copy(mapping) if isinstance(mapping, dict | UserDict) else {}
    refilled.update(zip(mapping, values, strict=True))
    return refilled


def _open(tree: Any) -> _Node | None:
    """None for a leaf."""
    kind: Any = type(tree)
    is_standard = kind.__module__ in ("builtins", "collections")
    if isinstance(tree, tuple) and hasattr(tree, "_fields"):
        return _Node(list(zip(tree._fields, tree, strict=True)), kind._make)
    if not is_standard and (node := _open_registered(tree)):
        return node
    if isinstance(tree, Mapping):
        return _Node(list(tree.items()), lambda values: _refill(tree, values))
    if isinstance(tree, tuple | list):
        return _Node(list(enumerate(tree)), list if isinstance(tree, list) else tuple)
    return None


def _walk(tree: Any, name: str) -> Iterator[tuple[str, Any, _Node | None]]:
    node = _open(tree)
    yield name, tree, node
    branches = node.branches if node else ()
    if isinstance(tree, Mapping):
        with suppress(TypeError):
            branches = sorted(branches, key=lambda branch: branch[0])
    for key, branch in branches:
        yield from _walk(branch, join(name, key))


def flatten(tree: Any, name: str = "") -> list[tuple[str, Any]]:
    """The leaves, None among them, with their names. Dictionaries come in sorted order."""
    return [(path, value) for path, value, node in _walk(tree, name) if not node]


def get_structures(tree: Any, name: str = "") -> dict[str, Any]:
    """What the frontends know of each instance of a registered class, by name."""
    nodes = ((path, node) for path, _, node in _walk(tree, name) if node)
    return {path: node.structure for path, node in nodes if node.structure is not None}


def substitute(tree: Any, leaves: Mapping[str, Any], name: str = "") -> Any:
    """A copy of `tree` with other leaves, in containers of the same types and order."""
    node = _open(tree)
    if not node:
        return leaves.get(name, tree)
    return node.rebuild([substitute(v, leaves, join(name, key)) for key, v in node.branches])
