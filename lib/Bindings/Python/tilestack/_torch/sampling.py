"""Chooses the next token on the card, so that the logits need not reach the host."""

import torch
from torch import Tensor

DRAWS = 64
"""Each draw that `sample` rejects leaves, on average, at most half of the tokens in play."""


def _find_first(truths: Tensor) -> Tensor:
    """The position of the first truth. If there is none, that of the last element."""
    last = len(truths) - 1
    return torch.arange(last + 1, dtype=torch.int32).where(truths, last).amin()


def choose_greedily(logits: Tensor) -> Tensor:
    return _find_first(logits == logits.amax())


def _draw(weights: Tensor, fraction: Tensor) -> Tensor:
    """The token at which the running sum of `weights` passes a `fraction` of their total."""
    sums = weights.cumsum(0)
    # Sums are regrouped, and so may grow by a rounding error at a token without weight.
    sums = sums.where(weights > 0, 0)
    total = sums.amax()
    return _find_first((sums > fraction * total) | (sums == total))


def sample(temperature: Tensor, top_k: Tensor, draws: Tensor, logits: Tensor) -> Tensor:
    """Draws from the softmax of the `top_k` greatest logits, given numbers from 0 to 1.

    It needs no sort. A token that is not among them is drawn again from those that beat it,
    which leaves the odds among the greatest as they are.
    """
    weights = ((logits - logits.amax()) / temperature).exp()
    tokens, trips = (torch.arange(len(x), dtype=torch.int32) for x in (logits, draws))

    def is_rejected(trip: Tensor, token: Tensor, allowed: Tensor) -> Tensor:
        return allowed.sum(dtype=torch.int32) >= top_k.clamp(1, len(logits))

    def draw_again(trip: Tensor, token: Tensor, allowed: Tensor) -> tuple[Tensor, ...]:
        token = _draw(weights.where(allowed, 0), draws.where(trips == trip % DRAWS, 0).amax())
        return trip + 1, token, logits > logits.where(tokens == token, -torch.inf).amax()

    trip, token = (torch.zeros((), dtype=torch.int32) for _ in range(2))
    everything = torch.ones_like(logits, dtype=torch.bool)
    chosen: Tensor = torch.while_loop(is_rejected, draw_again, (trip, token, everything))[1]
    return chosen
