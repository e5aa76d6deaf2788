"""Runs the graphs that torch.compile captures, with one program for each set of shapes."""

import hashlib
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.fx.experimental.symbolic_shapes import ShapeEnv, free_symbols
from torch.types import py_sym_types
from torch.utils._python_dispatch import TorchDispatchMode

from .._compiler import check_options, compile
from .._library import TilestackError, create_lock
from .._program import Program
from .._signature import Signature
from .._trees import join
from . import export
from .rules import aten
from .slots import get_version
from .tracing import replay

_OPTIONS = (
    *("precision", "fp8_scale", "tiles", "cards", "max_trips"),
    *("host_replicates_inputs", "autotune", "amp_flags", "on_compile"),
)


def _get_storage(tensor: Tensor) -> int:
    return int(tensor.untyped_storage()._cdata)


def _get_offset(tensor: Tensor) -> int:
    """In bytes."""
    return int(tensor.storage_offset() * tensor.element_size())


def _view(storage: Any, offset: int, like: Tensor) -> Tensor:
    start = offset // like.element_size()
    return torch.empty(0, dtype=like.dtype).set_(storage, start, like.shape, like.stride())


def _fill(tensor: Tensor, array: Any) -> None:
    """Also takes a broadcast tensor, to which `copy_` would object."""
    once = tuple(slice(None) if stride else slice(1) for stride in tensor.stride())
    tensor.detach()[once] = torch.from_numpy(array)[once]


def _digest(tensor: Tensor) -> bytes:
    """A tensor's version would miss changes through `data` and NumPy."""
    flat = tensor.detach().resolve_conj().resolve_neg().contiguous().flatten()
    return hashlib.sha256(flat.view(torch.uint8).numpy()).digest()


def _order_like(tensor: Tensor, like: Tensor) -> Tensor:
    """Lays out the dimensions in the order of another's strides, on which `view` depends."""
    if like.is_contiguous():
        return tensor
    order = sorted(range(like.ndim), key=like.stride, reverse=True)
    return tensor.permute(order).contiguous().permute(np.argsort(order).tolist())


class _Watcher(TorchDispatchMode):
    """Notes what ops do to memory that no tensor's version shows."""

    supports_higher_order_operators = True

    def __init__(self) -> None:
        super().__init__()
        self.written: set[int] = set()
        self.restrided: set[int] = set()

    def __torch_dispatch__(self, op: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        if op is aten.native_batch_norm.default:
            *statistics, is_training = args[3:6]
            self.written.update(
                _get_storage(x) for x in statistics if is_training and x is not None
            )
        elif op is aten.as_strided.default:
            self.restrided.add(_get_storage(args[0]))
        return op(*args, **(kwargs or {}))


class _ForwardOnly(torch.autograd.Function):
    """Keeps `backward` from leaving out, in silence, the gradients that pass through the card."""

    @staticmethod
    def forward(context: Any, result: Tensor, *sources: Tensor) -> Tensor:
        return result.detach()

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> Any:
        raise TilestackError("the backend 'tilestack' runs inference only, and has no gradients")


class _Effects:
    """What a graph does to memory, as seen in a run on tensors without data."""

    def __init__(self, graph: Callable[..., Any], arguments: Sequence[Any]) -> None:
        was_enabled = torch.is_grad_enabled()
        fake = FakeTensorMode(allow_non_fake_inputs=True, shape_env=ShapeEnv(), static_shapes=True)
        with fake, torch.inference_mode(False):
            torch.set_grad_enabled(was_enabled)
            self.inputs = {
                position: torch.empty_strided(x.shape, x.stride(), dtype=x.dtype)
                .requires_grad_(x.requires_grad)
                .clone()
                .as_strided(x.shape, x.stride())
                for position, x in enumerate(arguments)
                if isinstance(x, Tensor)
            }
            # A view's own history is renewed even by a change under `no_grad`.
            histories = {position: x._base.grad_fn for position, x in self.inputs.items()}
            with _Watcher() as watcher:
                self.outputs = graph(*(self.inputs.get(p, x) for p, x in enumerate(arguments)))
            self.enables_grad = torch.is_grad_enabled()
        if free_symbols([x for x in self.outputs if isinstance(x, (Tensor, *py_sym_types))]):
            raise TilestackError("the graph returns a number or a shape that depends on data")
        self.changed = [
            position
            for position, x in self.inputs.items()
            if get_version(x) or _get_storage(x) in watcher.written
        ]
        """The positions of the arguments that it changes in place."""
        self._rederived = [p for p, x in self.inputs.items() if x._base.grad_fn is not histories[p]]
        self._restrided = [
            p for p, x in self.inputs.items() if _get_storage(x) in watcher.restrided
        ]
        self.owners = {_get_storage(x): position for position, x in self.inputs.items()}
        self.computed = [
            position
            for position, x in enumerate(self.outputs)
            if isinstance(x, Tensor) and x.numel() and _get_storage(x) not in self.owners
        ]
        """The positions of the outputs that are no views of arguments."""

    def check_memory(self, arguments: Sequence[Any]) -> None:
        """The card has a dense copy of each argument."""
        if any(_get_offset(x := arguments[p]) or not x.is_contiguous() for p in self._restrided):
            raise TilestackError("as_strided reads the memory around a view; clone the view first")
        storages = [_get_storage(arguments[position]) for position in self.inputs]
        if any(storages.count(_get_storage(arguments[p])) > 1 for p in self.changed):
            raise TilestackError("a tensor that the graph changes shares memory with another input")

    def apply(self, arguments: Sequence[Any], arrays: Sequence[Any]) -> list[Any]:
        """Takes what the card computed, and then what it changed. Views stay views."""
        outputs, storages = list(self.outputs), {}
        for position, like in enumerate(self.outputs):
            if not isinstance(like, Tensor):
                continue
            key, offset = _get_storage(like), _get_offset(like)
            if key in self.owners:
                owner = arguments[self.owners[key]]
                is_owner = like is self.inputs[self.owners[key]]
                view = _view(owner.untyped_storage(), _get_offset(owner) + offset, like)
                outputs[position] = owner if is_owner else view
            else:
                if key not in storages:
                    storages[key] = torch.UntypedStorage(like.untyped_storage().nbytes())
                outputs[position] = _view(storages[key], offset, like)
        targets = [outputs[p] for p in self.computed] + [arguments[p] for p in self.changed]
        for tensor, array in zip(targets, arrays, strict=True):
            _fill(tensor, array)

        with torch.enable_grad():
            self._block_gradients(arguments, outputs)
        torch.set_grad_enabled(self.enables_grad)
        return outputs

    def _block_gradients(self, arguments: Sequence[Any], outputs: list[Any]) -> None:
        sources = [arguments[p] for p in self.inputs if arguments[p].requires_grad]
        for position in self._rederived:
            arguments[position].copy_(_ForwardOnly.apply(arguments[position].detach(), *sources))
        for position, like in enumerate(self.outputs):
            if sources and getattr(like, "requires_grad", False):
                outputs[position] = _ForwardOnly.apply(outputs[position].detach(), *sources)


class _Pure(torch.nn.Module):
    """The graph as a function of its tensors that changes none of them."""

    def __init__(self, graph: Any, arguments: Sequence[Any], effects: _Effects) -> None:
        super().__init__()
        self.graph, self._effects = graph, effects
        self._fixed = [None if isinstance(x, Tensor) else x for x in arguments]

    def forward(self, inputs: list[Tensor]) -> list[Tensor]:
        effects, arguments = self._effects, list(self._fixed)
        for (position, like), given in zip(effects.inputs.items(), inputs, strict=True):
            tensor = _order_like(given, like)
            arguments[position] = tensor.clone() if position in effects.changed else tensor
        outputs = replay(self.graph, *arguments)
        return [outputs[p] for p in effects.computed] + [arguments[p] for p in effects.changed]


class _Specialization:
    """The graph for one set of shapes and numbers."""

    def __init__(
        self, graph: Any, arguments: Sequence[Any], resident: set[int], options: Mapping[str, Any]
    ) -> None:
        self._effects = effects = _Effects(graph, arguments)
        self._names = {position: join("inputs", n) for n, position in enumerate(effects.inputs)}
        self._weights = resident.intersection(effects.inputs).difference(effects.changed)
        self._digests: dict[int, bytes] = {}
        self.program: Program | None = None
        if effects.computed or effects.changed:
            tensors = [arguments[position] for position in effects.inputs]
            source = export(_Pure(graph, arguments, effects), [tensors], {})
            source.parameters = [n for n, p in enumerate(effects.inputs) if p in self._weights]
            weights = {self._names[position] for position in self._weights}
            source.signature = Signature(list(self._names.values()), weights)
            source.name, source.unflatten = "torch.compile", None
            self.program = compile(source, **options)

    def __call__(self, arguments: Sequence[Any]) -> list[Any]:
        self._effects.check_memory(arguments)
        return self._effects.apply(
            arguments, self._run(self.program, arguments) if self.program else []
        )

    def _run(self, program: Program, arguments: Sequence[Any]) -> Sequence[Any]:
        for position in self._weights:
            if (digest := _digest(arguments[position])) != self._digests.get(position):
                self._digests.pop(position, None)
                program.set_weights({self._names[position]: arguments[position]})
                self._digests[position] = digest
        results = program(*(arguments[p] for p in self._names if p not in self._weights))
        return results if isinstance(results, tuple) else [results]


def _describe(argument: Any) -> Hashable:
    if isinstance(argument, Tensor):
        return argument.shape, argument.stride(), argument.dtype
    return repr(argument)


class CompiledGraph:
    """Compiles when it is called, since the graph may have symbols for sizes and numbers."""

    def __init__(
        self, graph: Any, options: Mapping[str, Any] | None = None, **settings: Any
    ) -> None:
        self._options = dict(options or {})
        if "mode" in settings:
            raise TypeError("the backend 'tilestack' has options, but no mode")
        check_options(self._options, _OPTIONS)
        self._on_compile = self._options.pop("on_compile", None)
        self._graph, self._lock = graph, create_lock()
        self._specializations: dict[Hashable, _Specialization] = {}
        self._resident: set[int] = set()
        self._floats: set[int] = set()
        for position, node in enumerate(graph.graph.find_nodes(op="placeholder")):
            if node.meta.get("tensor_dict", {}).get("_dynamo_static_input_type"):
                self._resident.add(position)
            if node.meta["grapharg"].pass_arg_as_tensor and not node.meta["grapharg"].is_tensor:
                self._floats.add(position)

    def __call__(self, *given: Any) -> list[Any]:
        # Dynamo wraps a float that varies in a tensor, of which the graph takes the `item`.
        arguments = [np.float64(x.item()) if p in self._floats else x for p, x in enumerate(given)]
        key = tuple(map(_describe, arguments))
        with self._lock:
            if key not in self._specializations:
                new = _Specialization(self._graph, arguments, self._resident, self._options)
                self._specializations[key] = new
                if new.program and self._on_compile:
                    self._on_compile(new.program)
            return self._specializations[key](arguments)
