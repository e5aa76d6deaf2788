"""Makes `torch.compile(backend="tilestack")` known, without importing PyTorch before it is used."""

import importlib.abc
import importlib.machinery
import sys
from typing import Any

_REGISTRY = "torch._dynamo.backends.registry"


def compile_graph(graph: Any, _: Any, **settings: Any) -> Any:
    """The entry point that pyproject.toml names."""
    from ._torch.dynamo import CompiledGraph

    return CompiledGraph(graph, **settings)


def _add_entry_point(registry: Any) -> None:
    # register_backend would clash with the installed entry point, whose loading imports us.
    from importlib.metadata import EntryPoint

    value = f"{__name__}:{compile_graph.__name__}"
    registry._BACKENDS["tilestack"] = EntryPoint("tilestack", value, "torch_dynamo_backends")


class _RegistryLoader(importlib.machinery.SourceFileLoader):
    def exec_module(self, module: Any) -> None:
        super().exec_module(module)
        _add_entry_point(module)


class _RegistryFinder(importlib.abc.MetaPathFinder):
    def find_spec(self, name: str, path: Any, target: Any = None) -> Any:
        spec = importlib.machinery.PathFinder.find_spec(name, path) if name == _REGISTRY else None
        if spec and spec.origin:
            spec.loader = _RegistryLoader(name, spec.origin)
        return spec


def register() -> None:
    """For a copy of the package that pip has not installed."""
    if _REGISTRY in sys.modules:
        _add_entry_point(sys.modules[_REGISTRY])
    else:
        sys.meta_path.insert(0, _RegistryFinder())
