"""The Iowa gambling task, and prospect-valence learning."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from ..agents.agent import agent, softmax
from ..agents.task import task
from ..vocabulary.arrays import Floats, Integers


@task(responses={"deck": ["A", "B", "C", "D"]}, outcomes=["payoff"])
def iowa(deck: Integers, payoff: Floats, rng: Generator) -> Iterator[None]:
    """Decks A and B lose 25 a card on average, and C and D gain 25. `payoff` is the net amount.

    Gains and the rates of losses follow Bechara et al. (1994). Our losses are drawn at random,
    and have one size in each deck, where theirs came in a fixed order.
    """
    gain, loss, risk = (100, 100, 50, 50), (250, 1250, 50, 250), (0.5, 0.1, 0.5, 0.1)
    for t in range(len(deck)):
        yield
        payoff[t] = gain[deck[t]] - loss[deck[t]] * (rng.random() < risk[deck[t]])


@agent(rate=(0, 1), shape=(0, 1), loss_aversion=(0, 5), consistency=(0, 5))
def prospect_valence(
    deck: Integers,
    payoff: Floats,
    rate: float,
    shape: float,
    loss_aversion: float,
    consistency: float,
    unit: float = 100.0,
) -> Iterator[Floats]:
    """Ahn et al.'s (2008) model with the delta rule (PVL-Delta). Payoffs are divided by `unit`."""
    value, beta = np.zeros(4), 3**consistency - 1
    for t in range(len(deck)):
        yield softmax(beta * value)
        size = np.sign(payoff[t]) * abs(payoff[t] / unit) ** shape
        error = (size if payoff[t] >= 0 else loss_aversion * size) - value[deck[t]]
        value[deck[t]] += rate * error
