"""Exports a Hugging Face causal language model as entry points that share its cache.

prefill(tokens, start, last) -> token
    Reads a chunk of the prompt from the position `start`, whose last token is at `last` in it.
decode(token, position, stop, ends) -> token, position, tokens
    Reads `token` at `position`, and then each token that it chooses, until the position `stop`
    or one of `ends`. The token for the position p is at p % len(tokens).
decode(token, position) -> token
    Takes its place on several cards, which no loop can span.
sample(temperature, top_k, draws) -> token
    Draws the token anew from the logits that one of the others has left.
"""

import copy
import inspect
import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from .._library import TilestackError
from .._source import Source
from .entries import Entry, finish_entries, repeat_while
from .lowering import Lowering
from .sampling import DRAWS, choose_greedily, sample
from .tracing import Call

try:
    from transformers import PreTrainedModel, cache_utils
except ImportError as error:
    raise ImportError(
        "TextGenerator needs transformers: install Tilestack's extra 'text'"
    ) from error

ENTRIES = "prefill", "decode", "sample"
# These differ only in their masks, which the model makes.
_ATTENTION_LAYERS = cache_utils.StaticLayer, cache_utils.StaticSlidingWindowLayer


@dataclass(frozen=True)
class Sizes:
    context: int
    chunk: int
    """The tokens of the prompt that a call of `prefill` reads."""
    loops: bool
    run: int = 64
    """The most tokens that a call of `decode` makes."""
    ends: int = 8
    draws: int = DRAWS


class _CacheLayer(cache_utils.StaticLayer):
    """Holds the whole context, and writes at positions that the caller gives."""

    def __init__(self, context: int, positions: Tensor) -> None:
        super().__init__(context)
        self.positions = positions

    def update(self, keys: Tensor, values: Tensor, *_: Any, **__: Any) -> tuple[Tensor, Tensor]:
        if self.keys is None:
            self.lazy_initialization(keys, values)
        self.keys: Tensor = self.keys.index_copy(2, self.positions, keys.to(self.keys.dtype))
        self.values: Tensor = self.values.index_copy(2, self.positions, values.to(self.keys.dtype))
        return self.keys.to(keys.dtype), self.values.to(values.dtype)

    def get_seq_length(self) -> Tensor:
        return self.positions[0]


def _copy_in_f32(model: torch.nn.Module) -> torch.nn.Module:
    """Checkpoints load as bf16, which the card lacks. F32 weights are shared with the original."""
    copies: dict[int, Any] = {}
    for tensor in itertools.chain(model.parameters(), model.buffers()):
        wide = tensor.detach().to("cpu", torch.float32 if tensor.is_floating_point() else None)
        is_parameter = isinstance(tensor, torch.nn.Parameter)
        copies[id(tensor)] = torch.nn.Parameter(wide, False) if is_parameter else wide.clone()
    return copy.deepcopy(model, copies).eval()


def _fix_rotations(model: torch.nn.Module) -> None:
    """These kinds of RoPE test each position, but change only past the model's `get_limit`."""
    for module in model.modules():
        if getattr(module, "rope_type", None) in ("dynamic", "longrope"):
            module.rope_type, module.inv_freq = "default", module.original_inv_freq.clone()


def _make_integers(*shape: int) -> Tensor:
    return torch.zeros(shape, dtype=torch.int32)


class _Reader:
    """Runs the model on a cache that is a list of tensors."""

    def __init__(self, model: Any, sizes: Sizes) -> None:
        self._model, self._sizes = model, sizes
        self._keywords = inspect.signature(model.forward).parameters
        self._layers = cache_utils.StaticCache(model.config, sizes.context).layers
        kinds = {type(layer) for layer in self._layers}
        if "cache" not in self._keywords or not kinds <= {*_ATTENTION_LAYERS}:
            raise TilestackError(
                f"{type(model).__name__} remembers its context in another way than by a "
                "transformers.Cache of keys and values, which is all that TextGenerator keeps"
            )

    def read(
        self, tokens: Tensor, start: Tensor, last: Tensor | None, cached: Sequence[Tensor]
    ) -> list[Tensor]:
        """The logits after the token at `last`, and the new cache."""
        # The compiler drops the checks of indices that it knows to be in range.
        start = start.clamp(0, self._sizes.context - len(tokens))
        positions = (start + torch.arange(len(tokens), dtype=torch.int32)).long()
        layers = [_CacheLayer(self._sizes.context, positions) for _ in self._layers]
        for layer, keys, values in zip(layers, cached[::2], cached[1::2], strict=False):
            layer.keys, layer.values, layer.is_initialized = keys, values, True
        row = 0 if last is None else last.clamp(0, len(tokens) - 1).long()[None]
        optional = {"position_ids": positions[None], "logits_to_keep": row}
        logits = self._model(
            input_ids=tokens.clamp(0, get_vocabulary(self._model) - 1).long()[None],
            cache=cache_utils.Cache(layers),
            use_cache=True,
            return_dict=True,
            **{key: value for key, value in optional.items() if key in self._keywords},
        ).logits[0]
        logits = (logits if len(logits) == 1 else logits[row])[0]
        return [logits, *(x for layer in layers for x in (layer.keys, layer.values))]

    def make_state(self, cache_type: torch.dtype) -> dict[str, Tensor]:
        """Learns the shapes from a few tokens, on which the cache must change nothing."""
        tokens = torch.arange(min(4, self._sizes.context)) * get_vocabulary(self._model) // 5
        expected = self._model(input_ids=tokens[None], use_cache=False).logits[0, -1]
        name = type(self._model).__name__
        try:
            logits, *cached = self.read(tokens, _make_integers(), torch.tensor(len(tokens) - 1), [])
        except Exception as error:
            raise TilestackError(
                f"{name} fails with a cache of a fixed length, which TextGenerator needs: {error}"
            ) from error
        is_same = logits.allclose(expected, atol=1e-3 * float(expected.std()), equal_nan=True)
        if not is_same or any(tensor is None for tensor in cached):
            raise TilestackError(
                f"{name} gives other results with a cache of a fixed length, which TextGenerator "
                "needs"
            )
        names = (f"{part}.{n}" for n in range(len(self._layers)) for part in ("keys", "values"))
        zeros = (torch.zeros_like(tensor, dtype=cache_type) for tensor in cached)
        return {"logits": torch.zeros_like(logits), **dict(zip(names, zeros, strict=True))}

    def prefill(self, tokens: Tensor, start: Tensor, last: Tensor, *cached: Tensor) -> list[Tensor]:
        state = self.read(tokens, start, last, cached)
        return [choose_greedily(state[0]), *state]

    def step(self, token: Tensor, position: Tensor, *cached: Tensor) -> list[Tensor]:
        state = self.read(token[None], position, None, cached)
        return [choose_greedily(state[0]), *state]

    def trip(
        self,
        token: Tensor,
        position: Tensor,
        stop: Tensor,
        ends: Tensor,
        tokens: Tensor,
        logits: Tensor,
        *cached: Tensor,
    ) -> list[Tensor]:
        (token, *state), position = self.step(token, position, *cached), position + 1
        slots = torch.arange(len(tokens), dtype=torch.int32)
        tokens = token.where(slots == position % len(tokens), tokens)
        return [(position < stop) & (token != ends).all(), token, position, tokens, *state]


class _Method(torch.nn.Module):
    """Shows torch.export the weights that a function uses."""

    def __init__(self, model: torch.nn.Module | None, function: Callable[..., Any]) -> None:
        super().__init__()
        self.model, self.forward = model, function


def check_model(model: Any) -> None:
    is_causal = isinstance(model, PreTrainedModel) and model.get_output_embeddings() is not None
    if not is_causal or not model.can_generate() or model.config.is_encoder_decoder:
        raise TypeError(f"expected a model of AutoModelForCausalLM, not a {type(model).__name__}")


def get_limit(model: Any) -> float:
    """The most positions that a cache can hold for it."""
    config = model.config.get_text_config()
    rope = getattr(config, "rope_parameters", None) or {}
    if rope.get("rope_type") == "longrope":
        # A longer text changes the keys of all earlier tokens.
        return int(rope["original_max_position_embeddings"])
    return getattr(config, "max_position_embeddings", None) or math.inf


def get_vocabulary(model: Any) -> int:
    return int(model.get_input_embeddings().weight.shape[0])


def _lower(model: torch.nn.Module, sizes: Sizes, is_narrowed: bool) -> Lowering:
    _fix_rotations(model)
    reader = _Reader(model, sizes)
    state = reader.make_state(torch.float16 if is_narrowed else torch.float32)
    (logits, *cached), names, number = state.values(), list(state), _make_integers()

    def trace(function: Callable[..., Any], *examples: Tensor) -> Any:
        call = Call(_Method(None if function is sample else model, function), examples, {})
        exported = call.trace()
        if call.state:
            raise TilestackError(
                f"{type(model).__name__} changes {next(iter(call.state)).removeprefix('model.')!r} "
                "as it runs, but TextGenerator keeps only keys and values"
            )
        return exported

    programs = {
        "prefill": trace(reader.prefill, _make_integers(sizes.chunk), number, number, *cached)
    }
    if sizes.loops:
        lists = _make_integers(sizes.ends), _make_integers(sizes.run)
        programs["trip"] = trace(reader.trip, *[number] * 3, *lists, logits, *cached)
    else:
        programs["decode"] = trace(reader.step, number, number, *cached)
    programs["sample"] = trace(sample, torch.ones(()), number, torch.zeros(sizes.draws), logits)

    lowering = Lowering(model, programs)
    functions = lowering.functions
    if sizes.loops:
        # All but `stop` and `ends` change, and `tokens` starts empty.
        carried = [0, 1, *range(4, 5 + len(state))]
        loop = repeat_while(functions["trip"], "decode", carried, zeros=[4])
        decode = Entry(loop, ["token", "position", "stop", "ends"], names, names)
    else:
        decode = Entry(functions["decode"], ["token", "position"], names[1:], names)
    prefill = Entry(functions["prefill"], ["tokens", "start", "last"], names[1:], names)
    draw = Entry(functions["sample"], ["temperature", "top_k", "draws"], ["logits"], [])
    finish_entries([prefill, decode, draw], state)
    return lowering


def export(model: torch.nn.Module, sizes: Sizes, is_narrowed: bool) -> Source:
    """The weights are left out, and later uploaded one by one, which copies them least."""
    lowering = _lower(_copy_in_f32(model), sizes, is_narrowed)
    own = dict(model.named_parameters())
    weights = {key: own.get(key, tensor) for key, tensor in lowering.weights.items()}
    return Source(lowering.print(), type(model).__name__, weights=weights)
