"""Matches the arguments of a call with a program's inputs."""

import inspect
import warnings
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ._trees import flatten, get_structures


def name_positions(function: Callable[..., Any], count: int) -> list[str]:
    """The names of a function's positional parameters, made up to `count` if it has fewer."""
    declared = [
        parameter.name
        for parameter in inspect.signature(function).parameters.values()
        if parameter.kind in (parameter.POSITIONAL_ONLY, parameter.POSITIONAL_OR_KEYWORD)
    ]
    return declared + [f"arg{position}" for position in range(len(declared), count)]


def name_examples(
    function: Callable[..., Any], examples: Sequence[Any], keywords: Mapping[str, Any]
) -> dict[str, Any]:
    """The arguments of a call by name, in the order in which the function declares them."""
    signature = inspect.signature(function, follow_wrapped=False)
    signature.bind(*examples, **keywords)
    declared = [name for name in inspect.signature(function).parameters if name in keywords]
    positional = zip(name_positions(function, len(examples)), examples, strict=False)
    return {**dict(positional), **dict.fromkeys(declared), **keywords}


def _get_root(name: str) -> str:
    return name.partition(".")[0]


def _has_key(name: str) -> bool:
    """Whether a name leads through a dictionary or a class."""
    return not all(key.isdigit() for key in name.split(".")[1:])


def _get_arrays(tree: Any, name: str = "") -> list[tuple[str, Any]]:
    return [(path, leaf) for path, leaf in flatten(tree, name) if leaf is not None]


def _splice(trees: Sequence[Any]) -> Iterator[Any]:
    """Replaces tuples and lists by their members."""
    for tree in trees:
        if isinstance(tree, tuple | list) and not hasattr(tree, "_fields"):
            yield from _splice(tree)
        else:
            yield tree


def _check_order(tree: Any, paths: Sequence[str], names: Sequence[str]) -> None:
    """Objects to taking the arrays at `paths` in `tree` for the inputs `names`, in order."""
    strangers = [(p, n) for p, n in zip(paths, names, strict=True) if not n.endswith(f".{p}")]
    for path, name in strangers:
        if path and _has_key(name):
            raise TypeError(f"the model takes {name!r}, but was given {path!r} in its place")
    if not strangers or not isinstance(tree, Mapping):
        return
    if list(map(str, tree)) != list(dict.fromkeys(map(_get_root, paths))) and len(paths) > 1:
        problem = f"the keys {list(tree)} are not the model's names {list(names)}"
        if not isinstance(tree, dict):
            raise TypeError(f"{problem}; give the arrays one by one")
        warnings.warn(f"{problem}, and are taken in sorted order", stacklevel=5)


@dataclass(frozen=True)
class Signature:
    """What is known of the model's arguments. A package keeps only the first two fields."""

    names: Sequence[str]
    """Of the arrays, in the program's order."""
    parameters: Collection[str] = ()
    positions: Sequence[str] | None = None
    """The names of the positional arguments, each of which may hold any number of arrays."""
    fixed: Mapping[str, Any] = field(default_factory=dict)
    """The leaves that were compiled in."""
    structures: Mapping[str, Any] = field(default_factory=dict)
    unordered: Collection[str] = ()
    """The arguments whose positions in the model are not known, and which need their names."""

    def bind(self, arguments: Sequence[Any], keywords: Mapping[str, Any]) -> dict[str, Any]:
        """The arrays of a call by name: all of them, or all but the parameters."""
        positions = self.positions
        if positions is None:
            positions = list(dict.fromkeys(map(_get_root, self.names)))
            arguments = [argument for argument in arguments if argument is not None]
        resident = {*map(_get_root, self.parameters)} - {*map(_get_root, self._get_varying())}
        calls = [
            {**dict(zip(roots, arguments, strict=False)), **keywords}
            for roots in (positions, [root for root in positions if root not in resident])
            if len(arguments) <= len(roots) and keywords.keys().isdisjoint(roots[: len(arguments)])
        ]
        for call in calls:
            arrays = {n: leaf for n, leaf in _get_arrays(call) if n not in self.fixed}
            is_whole = arrays.keys() in (set(self.names), set(self._get_varying()))
            if is_whole:
                self._check_fixed(call)
                return arrays
        if calls and self.positions is not None:
            for name, leaf in flatten(calls[-1]):
                if leaf is None and name in self.names:
                    raise TypeError(f"the model takes an array for {name!r}, but was given None")
        return self._bind_regrouped(arguments, keywords)

    def _get_varying(self) -> list[str]:
        return [name for name in self.names if name not in self.parameters]

    def _check_fixed(self, call: Mapping[str, Any]) -> None:
        for name, leaf in flatten(call):
            fixed = self.fixed.get(name, leaf)
            if leaf is not fixed and (hasattr(leaf, "shape") or leaf != fixed):
                given = "an array" if hasattr(leaf, "shape") else repr(leaf)
                raise TypeError(f"the model was compiled for {name}={fixed!r}, not for {given}")
        for name, structure in get_structures(call).items():
            if (fixed := self.structures.get(name, structure)) != structure:
                raise TypeError(f"the model was compiled for {name}={fixed}, not for {structure}")

    def _bind_regrouped(
        self, arguments: Sequence[Any], keywords: Mapping[str, Any]
    ) -> dict[str, Any]:
        """Takes arrays in other containers than the model's: by name, or else in order."""
        self._check_fixed(keywords)
        named = [(name, leaf) for name, leaf in _get_arrays(keywords) if name not in self.fixed]
        known, unnamed = set(self.names), []
        for tree in _splice(arguments):
            leaves = _get_arrays(tree)
            matches = [path in known for path, _ in leaves]
            if all(matches) or (any(matches) and isinstance(tree, Mapping)):
                named += leaves
            else:
                unnamed.append((tree, leaves))

        arrays: dict[str, Any] = {}
        for name, leaf in named:
            if name not in known:
                raise TypeError(f"the model takes {self._get_varying()}, but no {name!r}")
            if name in arrays:
                raise TypeError(f"{name!r} was given twice")
            arrays[name] = leaf
        wanted = self._choose(len(arrays) + sum(len(leaves) for _, leaves in unnamed), arrays)
        remaining = iter([name for name in wanted if name not in arrays])
        for tree, leaves in unnamed:
            names = [next(remaining) for _ in leaves]
            for root in map(_get_root, names):
                if root in self.unordered:
                    raise TypeError(f"the model was exported with {root!r} as a keyword; name it")
            _check_order(tree, [path for path, _ in leaves], names)
            arrays.update(zip(names, (leaf for _, leaf in leaves), strict=True))
        return arrays

    def _choose(self, count: int, named: Collection[str]) -> Sequence[str]:
        """The inputs that `count` arrays are for, if some of them are `named`."""
        varying = self._get_varying()
        for choice in self.names, varying:
            if len(choice) == count and set(named) <= set(choice):
                return choice
        others = f", or {len(self.names)} with its parameters" if self.parameters else ""
        missing = [name for name in varying if name not in named]
        hint = f", without {missing}" if named and missing else ""
        raise TypeError(
            f"the model takes {len(varying)} arrays{others}, but was given {count}{hint}"
        )
