"""Records a call of a module as a graph from flat tensors to flat tensors."""

import contextlib
import re
import traceback
import warnings
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch.export._unlift import _StatefulGraphModule
from torch.export.graph_signature import OutputKind
from torch.utils import _pytree as pytree

from .._library import TilestackError
from .._results import Results, Unflatten
from .._signature import Signature, name_examples, name_positions
from .._trees import flatten, get_key, get_structures, join, substitute
from .decompositions import get_table
from .repairs import loosen_views
from .resampling import may_spread_inputs
from .slots import check_unshared, find_slots, get_version, swap_state

# The lines of a recorded stack trace that lie in this package.
_OWN_FRAME = re.compile(rf' *File "{re.escape(str(Path(__file__).parent))}.*\n(    .*\n?)*')

pytree.register_pytree_node(Results, lambda r: (list(r), None), lambda r, _: tuple(r))


def _to_tensor(leaf: Any, float_type: torch.dtype | None) -> torch.Tensor:
    """A tensor of its own, since torch.export takes two views of one for the same input."""
    if isinstance(leaf, torch.Tensor):
        return leaf.detach().clone(memory_format=torch.contiguous_format)
    return torch.tensor(leaf, dtype=float_type if type(leaf) is float else None)


def _unflatten(structure: Any, fixed: Sequence[Any], arrays: Sequence[Any]) -> Any:
    """Puts the arrays where `fixed` has an ellipsis."""
    remaining = iter(arrays)
    return structure.unflatten([next(remaining) if leaf is ... else leaf for leaf in fixed])


def _flatten_results(results: Any) -> tuple[list[torch.Tensor], Unflatten | None]:
    leaves, structure = pytree.tree_flatten(results)
    tensors, fixed = [], []
    for leaf in leaves:
        if isinstance(leaf, float | torch.SymFloat):
            leaf = torch.scalar_tensor(leaf, dtype=torch.float64)
        elif isinstance(leaf, int | torch.SymInt):
            leaf = torch.scalar_tensor(leaf, dtype=torch.bool if type(leaf) is bool else torch.long)
        if isinstance(leaf, torch.Tensor):
            tensors.append(leaf)
        elif not isinstance(leaf, str | None):
            paths = pytree.tree_leaves_with_path(results)
            name = next(join(*map(get_key, path)) for path, other in paths if other is leaf)
            hint = "; give use_cache=False" if name == "past_key_values" else ""
            raise TilestackError(
                f"the result {name or 'of forward'} is a {type(leaf).__name__}, which is neither "
                f"a tensor nor a container that is registered with torch.export{hint}"
            )
        fixed.append(... if isinstance(leaf, torch.Tensor) else leaf)
    return tensors, None if structure.is_leaf() else partial(_unflatten, structure, fixed)


def _get_attributes(model: torch.nn.Module) -> dict[str, list[Any]]:
    """The leaves of all buffers and plain attributes."""
    standard = vars(torch.nn.Module())
    return {
        join(prefix, key): pytree.tree_leaves(value)
        for prefix, module in model.named_modules()
        for key, value in {**vars(module), **module._buffers}.items()
        if key not in standard
    }


@contextlib.contextmanager
def _evaluating(model: torch.nn.Module) -> Iterator[None]:
    """Sets evaluation mode. Afterwards, undoes what torch.export leaves of a trace."""
    before = [(m, m.training, set(vars(m)), dict(m._buffers)) for m in model.modules()]
    try:
        model.eval()
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The tensor attribute")
            yield
    finally:
        for module, training, keys, buffers in before:
            module.training = training
            for key in vars(module).keys() - keys:
                del vars(module)[key]
            module._buffers.clear()
            module._buffers.update(buffers)


class _Flat(torch.nn.Module):
    def __init__(self, model: torch.nn.Module, function: Callable[..., Any]) -> None:
        super().__init__()
        self.model, self.function = model, function

    def forward(self, *calls: Sequence[torch.Tensor]) -> list[Any]:
        return [self.function(tensors) for tensors in calls]


class Call:
    """A model and its examples, whose arrays are the inputs."""

    def __init__(
        self,
        model: torch.nn.Module,
        examples: Sequence[Any],
        keywords: Mapping[str, Any],
        fixes_numbers: bool = False,
    ) -> None:
        self._model, self._keywords = model, keywords
        self._examples = name_examples(model.forward, examples, keywords)
        self._inputs: dict[str, Any] = {}
        fixed: dict[str, Any] = {}
        for root, tree in self._examples.items():
            # An integer that is given by keyword is a setting, such as `use_cache`.
            numbers = () if fixes_numbers else float if root in keywords else (int, float)
            for name, leaf in flatten(tree, root):
                if name in self._inputs or name in fixed:
                    raise TypeError(f"two of the examples are named {name!r}")
                is_input = hasattr(leaf, "shape") or isinstance(leaf, numbers)
                (self._inputs if is_input else fixed)[name] = leaf
        positions = name_positions(model.forward, len(examples))
        structures = get_structures(self._examples)
        self.signature = Signature(list(self._inputs), (), positions, fixed, structures)
        self.has_numbers = any(isinstance(leaf, int | float) for leaf in self._inputs.values())
        self.unflatten: Unflatten | None = None
        self.changed: set[str] = set()
        """The buffers, parameters and attributes, other than state, that a trace has changed."""
        self.state: dict[str, torch.Tensor] = {}
        """These follow the inputs of a trace, and their new values its results."""
        self._buffers = {name for name, _ in model.named_buffers()}
        self._updated: set[str] = set()
        self._reshaped: set[str] = set()

    def keep(self, names: Collection[str]) -> bool:
        """Makes state of the tensors among `names` that keep their type. False if there is none."""
        slots, count = find_slots(self._model), len(self.state)
        for slot in slots:
            is_new = all(slot.tensor is not tensor for tensor in self.state.values())
            if slot.name in names and slot.name not in self._reshaped and is_new:
                check_unshared(slots, slot.name, slot.tensor)
                self.state[slot.name] = slot.tensor
        return len(self.state) > count

    def trace(self, calls: int = 1) -> torch.export.ExportedProgram:
        """A graph without effects, from the inputs of so many calls in a row to their results."""
        try:
            with _evaluating(self._model):
                exported = self._export(calls)
            if self.keep(self._updated):
                return self.trace(calls)
            loosen_views(exported)
            exported = exported.run_decompositions(get_table(may_spread_inputs(exported)))
        except TilestackError:
            raise
        except Exception as error:
            raise TilestackError(_describe_failure(error)) from error
        mutated = _drop_mutations(exported)
        # Batch norm changes its statistics without counting a new version.
        if self.keep(mutated):
            return self.trace(calls)
        self.changed |= mutated
        for node in exported.graph.nodes:
            if node.stack_trace:
                node.stack_trace = _OWN_FRAME.sub("", node.stack_trace)
        return exported

    def _export(self, calls: int) -> torch.export.ExportedProgram:
        dtypes = (str(getattr(leaf, "dtype", "")) for leaf in self._inputs.values())
        float_type = torch.float64 if any(dtype.endswith("float64") for dtype in dtypes) else None
        leaves = *self._inputs.values(), *self.state.values()
        inputs = tuple([_to_tensor(leaf, float_type) for leaf in leaves] for _ in range(calls))
        self.changed.clear()
        return torch.export.export(_Flat(self._model, self._run), inputs, strict=False)

    def _run(self, tensors: Sequence[torch.Tensor]) -> list[torch.Tensor]:
        trees = substitute(self._examples, dict(zip(self._inputs, tensors, strict=False)))
        keywords = {key: trees.pop(key) for key in self._keywords}
        state = dict(zip(self.state, tensors[len(self._inputs) :], strict=True))
        with self._noting_changes(), swap_state(self._model, state):
            results, self.unflatten = _flatten_results(self._model(*trees.values(), **keywords))
        if not (results or state or self._updated):
            raise TilestackError("forward returns no tensor, and a program changes no argument")
        return [*results, *state.values()]

    @contextlib.contextmanager
    def _noting_changes(self) -> Iterator[None]:
        before = _get_attributes(self._model)
        versions = [(slot, get_version(slot.tensor)) for slot in find_slots(self._model)]
        yield
        for name, leaves in _get_attributes(self._model).items():
            if list(map(id, leaves)) != list(map(id, before.get(name, ()))):
                self.changed.add(name)
        for slot, version in versions:
            is_new_buffer = slot.name in self._buffers and slot.get() is not slot.tensor
            if not slot.has_kept_type():
                self._reshaped.add(slot.name)
            elif is_new_buffer or get_version(slot.tensor) != version:
                self._updated.add(slot.name)


def _drop_mutations(exported: torch.export.ExportedProgram) -> set[str]:
    """torch.export adds a result for each tensor that is changed in place. Names the model's."""
    output, results, names = exported.graph.output_node(), [], set()
    for spec, node in zip(exported.graph_signature.output_specs, output.args[0], strict=True):
        if spec.kind == OutputKind.USER_OUTPUT:
            results.append(node)
        elif spec.kind != OutputKind.USER_INPUT_MUTATION and spec.target:
            names.add(spec.target.removeprefix("model."))
    output.args = (tuple(results),)
    exported.graph.eliminate_dead_code()
    return names


def replay(graph: torch.fx.GraphModule, *arguments: Any) -> Any:
    """Runs a graph so that a trace finds the source lines of its nodes."""
    with torch.fx.traceback.preserve_node_meta():
        return torch.fx.Interpreter(graph).run(*arguments)


def _describe_failure(error: Exception) -> str:
    """Names the innermost line of the model, and quotes it to show the op."""
    message = f"torch.export failed: {type(error).__name__}: {error}"
    folders = Path(torch.__file__).parent, Path(__file__).parents[1]
    libraries = (*(f"{folder}/" for folder in folders), contextlib.__file__, "<")
    frames = traceback.extract_tb(error.__traceback__)
    for frame in reversed(frames):
        if frame.line and not frame.filename.startswith(libraries):
            return f"{frame.filename}:{frame.lineno}: error: in `{frame.line}`: {message}"
    return message


def trace(
    model: torch.nn.Module, examples: Sequence[Any], keywords: Mapping[str, Any]
) -> tuple[torch.export.ExportedProgram, Call]:
    """Python's numbers are inputs, unless the model needs their values to be traced."""
    # An ExportedProgram still takes its numbers, but has their values built in.
    call = Call(model, examples, keywords, fixes_numbers=isinstance(model, _StatefulGraphModule))
    try:
        return call.trace(), call
    except TilestackError:
        if not call.has_numbers:
            raise
    call = Call(model, examples, keywords, fixes_numbers=True)
    return call.trace(), call
