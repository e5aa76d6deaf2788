"""Generates text with a causal language model whose cache stays on the card."""

import gc
import math
import operator
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from ._arrays import Array, to_numpy
from ._compiler import check_options, check_output_path, compile
from ._library import TilestackError, create_lock
from ._program import Program

_OPTIONS = "tiles", "cards", "autotune", "plan", "save_plan", "amp_flags"
_DEFAULT_CONTEXT = 512
_COSTS = "cycles", "host_bytes", "host_steps"


def _check_count(name: str, value: Any, least: int = 1) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise TypeError(f"{name} must be an integer, not {value!r}")
    if value < least:
        raise ValueError(f"{name} must be at least {least}, not {value}")
    return operator.index(value)


def _to_ids(name: str, value: Any, vocabulary: int) -> list[int]:
    if isinstance(value, str | bytes | Mapping):
        raise TypeError(f"{name} must be token ids, such as tokenizer(text).input_ids")
    array = to_numpy(list(value) if isinstance(value, set | frozenset) else value)
    if array.size and array.dtype.kind not in "iu":
        raise TypeError(f"{name} must be integers, not {array.dtype}")
    if array.size and array.shape[:-1] not in ((), (1,)):
        raise ValueError(f"{name} must be one sequence, not an array of the shape {array.shape}")
    ids: list[int] = array.ravel().tolist()
    if outside := [token for token in ids if not 0 <= token < vocabulary]:
        raise ValueError(f"{name} holds {outside[0]}, but the model has {vocabulary} tokens")
    return ids


def _get_end_tokens(model: Any) -> list[int]:
    ends = (getattr(model, "generation_config", None) or model.config).eos_token_id
    return [] if ends is None else np.ravel(ends).tolist()


def _get_costs(report: Mapping[str, Any]) -> Counter[str]:
    return Counter({key: report[key] for key in _COSTS})


def _compile(model: Any, sizes: Any, precision: Any, options: Mapping[str, Any]) -> Program:
    from ._torch import causal

    source = causal.export(model, sizes, is_narrowed=precision == "f16")
    # The traced graphs form cycles, which hold on to the weights in F32.
    gc.collect()
    return compile(source, entry=causal.ENTRIES, precision=precision, **options)


@dataclass
class _Generation:
    prompt: list[int]
    count: int
    ends: Collection[int]
    temperature: float
    """0 for greedy decoding."""
    top_k: int
    random: np.random.Generator
    made: int = 0
    reused: int = 0
    prefill: Counter[str] = field(default_factory=Counter)
    """The costs of the first token."""
    steps: Counter[str] = field(default_factory=Counter)
    """The costs of all others."""


class TextGenerator:
    """A Hugging Face causal language model on the simulated card."""

    context: int
    end_tokens: list[int]
    """At first those of the model's `generation_config`."""
    program: Program
    """Has the entry points `prefill`, `decode` and `sample`."""

    def __init__(
        self,
        model: Any,
        context: int | None = None,
        *,
        precision: Literal["f32", "f16"] | None = None,
        chunk: int = 64,
        **options: Any,
    ) -> None:
        """Compiles the model, which it leaves as it is.

        Args:
            model: What `transformers.AutoModelForCausalLM` returns, with weights of any type.
            context: The most tokens that the model reads: 512, or its own limit if that is less.
            precision: "f16" narrows the weights, the products and the cache. The default is F32.
            chunk: How many tokens of a prompt one call reads.
            options: `tiles`, `cards`, `autotune`, `plan`, `save_plan` and `amp_flags`, as for
                `compile`.
        """
        from ._torch import causal

        check_options(options, _OPTIONS)
        check_output_path(options.get("save_plan"))
        if precision not in (None, "f32", "f16"):
            raise ValueError(f"precision must be None, 'f32' or 'f16', not {precision!r}")
        causal.check_model(model)
        limit = causal.get_limit(model)
        context = int(min(_DEFAULT_CONTEXT, limit)) if context is None else context
        self.context = _check_count("context", context)
        if self.context > limit:
            raise ValueError(f"context is {context}, but the model knows only {limit} positions")
        self._sizes = causal.Sizes(
            self.context,
            chunk=min(_check_count("chunk", chunk), self.context),
            loops=options.get("cards") in (None, 1),
        )
        self._vocabulary = causal.get_vocabulary(model)
        self.end_tokens = [
            token for token in _get_end_tokens(model) if 0 <= token < self._vocabulary
        ]
        try:
            self.program = _compile(model, self._sizes, precision, options)
        except TilestackError as error:
            if not self._sizes.loops or "does not fit" not in str(error):
                raise
            # No cut divides the loop, so only without it can the compiler count the cards.
            self._sizes = replace(self._sizes, loops=False)
            try:
                self.program = _compile(model, self._sizes, precision, options)
            except TilestackError as counted:
                raise counted from None
        self._lock = create_lock()
        self._latest: _Generation | None = None
        self._prefilled: list[int] = []
        """The start of the last prompt, in whole chunks, for which the cache is still right."""
        self._revision = self.program._card.revision
        """The card's, after our last whole call."""

    def generate(
        self,
        prompt_ids: Any,
        max_new_tokens: int | None = None,
        *,
        temperature: float | None = None,
        top_k: int | None = None,
        seed: int | None = None,
        end_tokens: Any = None,
    ) -> list[int]:
        """The ids that follow a prompt, up to and with the first end token.

        Args:
            prompt_ids: A list, array or tensor of one sequence.
            max_new_tokens: By default, as many as the context has room for.
            temperature: Divides the logits. The default is 0, which is greedy, or 1 with `top_k`.
            top_k: Draws only from so many of the likeliest tokens.
            seed: Makes the draws repeatable.
            end_tokens: An id or several, in place of `self.end_tokens`. With `[]` none ends it.
        """
        generation = self._plan(prompt_ids, max_new_tokens, temperature, top_k, seed, end_tokens)
        with self._lock:
            return list(self._run(generation, self._sizes.run))

    def stream(
        self,
        prompt_ids: Any,
        max_new_tokens: int | None = None,
        *,
        temperature: float | None = None,
        top_k: int | None = None,
        seed: int | None = None,
        end_tokens: Any = None,
    ) -> Iterator[int]:
        """Yields the ids of `generate`, and computes each when it is asked for."""
        generation = self._plan(prompt_ids, max_new_tokens, temperature, top_k, seed, end_tokens)
        return self._run(generation, 1)

    @property
    def logits(self) -> Array:
        """Those from which the latest token was chosen, read from the card."""
        with self._lock:
            if self._latest is None:
                raise RuntimeError("there are no logits before the first token")
            return self.program.state["logits"]

    @property
    def report(self) -> dict[str, Any]:
        """The costs of the latest text. What it did not run is timed without data."""
        with self._lock:
            latest, entries = self._latest, self.program.entries
            first = latest.prefill if latest else _get_costs(entries["prefill"]._time())
            steps = latest.made - 1 if latest else 0
            others = latest.steps if latest and steps else _get_costs(entries["decode"]._time())
            return {
                "prompt_tokens": len(latest.prompt) if latest else 0,
                "reused_tokens": latest.reused if latest else 0,
                "new_tokens": latest.made if latest else 0,
                **{f"prefill_{key}": first[key] for key in _COSTS},
                **{f"{key}_per_token": others[key] / max(steps, 1) for key in _COSTS},
            }

    def _plan(
        self, prompt_ids: Any, count: Any, temperature: Any, top_k: Any, seed: Any, ends: Any
    ) -> _Generation:
        prompt = _to_ids("prompt_ids", prompt_ids, self._vocabulary)
        if not 1 <= len(prompt) <= self.context:
            raise ValueError(
                f"the prompt has {len(prompt)} tokens, but must have from 1 to the context's "
                f"{self.context}"
            )
        # The model need not read the last token that it makes.
        room = self.context - len(prompt) + 1
        count = room if count is None else _check_count("max_new_tokens", count, least=0)
        if count > room:
            raise ValueError(
                f"after a prompt of {len(prompt)} tokens, a context of {self.context} has room for "
                f"{room} new ones, not {count}"
            )
        if temperature is None:
            temperature = top_k is not None
        if not 0 <= temperature < math.inf:
            raise ValueError(f"temperature must be finite and at least 0, not {temperature}")
        top_k = self._vocabulary if top_k is None else _check_count("top_k", top_k)
        return _Generation(
            prompt,
            count,
            _to_ids("end_tokens", self.end_tokens if ends is None else ends, self._vocabulary),
            # Beyond these, which F32 can divide by, the odds no longer change.
            float(np.clip(temperature, 1e-30, 1e30)) if temperature and top_k > 1 else 0,
            min(top_k, self._vocabulary),
            np.random.default_rng(None if seed is None else _check_count("seed", seed, least=0)),
        )

    def _run(self, generation: _Generation, most_per_call: int) -> Iterator[int]:
        token = 0
        while generation.made < generation.count:
            with self._lock:
                if not generation.made:
                    tokens = [self._prefill(generation)]
                elif self._latest is generation and self._is_cache_ours():
                    tokens = self._decode(generation, token, most_per_call)
                else:
                    raise RuntimeError("another text has taken this stream's place in the cache")
                generation.made += len(tokens)
            for token in tokens:
                yield token
                if token in generation.ends:
                    return

    def _is_cache_ours(self) -> bool:
        """False after a call that failed, and after any change through `program`."""
        return self._revision == self.program._card.revision

    def _prefill(self, generation: _Generation) -> int:
        prompt, chunk, self._latest = generation.prompt, self._sizes.chunk, None
        known, self._prefilled = self._prefilled, []
        if not self._is_cache_ours():
            self.program.reset_state()
            known = []
        for start in range(0, len(prompt), chunk):
            end = start + chunk
            if end < len(prompt) and prompt[:end] == known[:end]:
                generation.reused = end
                continue
            # A chunk that would leave the context reads some tokens again.
            start = min(start, self.context - chunk)
            ids = prompt[start : start + chunk]
            # No token sees the padding, which follows it, before a step has overwritten that.
            padded = np.pad(ids, (0, chunk - len(ids)), "edge")
            token = self._call("prefill", generation.prefill, padded, start, len(ids) - 1)
        if generation.temperature:
            token = self._sample(generation, generation.prefill)
        self._latest, self._prefilled = generation, prompt[: start // chunk * chunk]
        return int(token)

    def _decode(self, generation: _Generation, token: int, most: int) -> list[int]:
        position = len(generation.prompt) + generation.made - 1
        if self._sizes.loops:
            # The card stops only at the end tokens that it has room for.
            is_free = not generation.temperature and len(generation.ends) <= self._sizes.ends
            stop = position + (min(most, generation.count - generation.made) if is_free else 1)
            ends = np.resize([*generation.ends, -1], self._sizes.ends)
            _, end, ring = self._call("decode", generation.steps, token, position, stop, ends)
            tokens: list[int] = ring.take(range(position + 1, end + 1), mode="wrap").tolist()
        else:
            tokens = [int(self._call("decode", generation.steps, token, position))]
        return [self._sample(generation, generation.steps)] if generation.temperature else tokens

    def _sample(self, generation: _Generation, costs: Counter[str]) -> int:
        draws = generation.random.random(self._sizes.draws, np.float32)
        return int(self._call("sample", costs, generation.temperature, generation.top_k, draws))

    def _call(self, entry: str, costs: Counter[str], *arguments: Any) -> Any:
        results = self.program.entries[entry](*arguments)
        self._revision = self.program._card.revision
        costs.update(_get_costs(self.program.entries[entry].report))
        return results
