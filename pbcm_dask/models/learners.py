"""Agents that choose among the arms of a bandit. Set `options` where there are more than two."""

from collections.abc import Iterator

import numpy as np

from ..agents.agent import agent, softmax
from ..vocabulary.arrays import Floats, Integers


@agent(bias=(0, 1))
def biased_random(choice: Integers, bias: float) -> Iterator[float]:
    """Wilson and Collins's (2019) model 1: the first of two options, with probability `bias`."""
    for _ in range(len(choice)):
        yield 1 - bias


@agent(noise=(0, 1))
def win_stay_lose_shift(choice: Integers, reward: Floats, noise: float) -> Iterator[float]:
    """Their model 2, for two options. A win is a reward above 0. A `noise` of 1 is guessing."""
    second = 0.5
    for t in range(len(choice)):
        yield second
        favoured = choice[t] if reward[t] > 0 else 1 - choice[t]
        second = noise / 2 + (1 - noise) * favoured


@agent(rate=(0, 1), beta=(0, 20))
def rescorla_wagner(
    choice: Integers, reward: Floats, rate: float, beta: float, options: int = 2, start: float = 0.5
) -> Iterator[Floats]:
    """Their model 3: the chosen option's value moves towards its reward."""
    value = np.full(options, 1.0 * start)
    for t in range(len(choice)):
        yield softmax(beta * value)
        error = reward[t] - value[choice[t]]
        value[choice[t]] += rate * error


@agent(kernel_rate=(0, 1), kernel_beta=(0, 20))
def choice_kernel(
    choice: Integers, kernel_rate: float, kernel_beta: float, options: int = 2
) -> Iterator[Floats]:
    """Their model 4: recent choices are repeated, whatever they paid."""
    kernel = np.zeros(options)
    for t in range(len(choice)):
        yield softmax(kernel_beta * kernel)
        kernel *= 1 - kernel_rate
        kernel[choice[t]] += kernel_rate


@agent(rate=(0, 1), beta=(0, 20), kernel_rate=(0, 1), kernel_beta=(0, 20))
def rescorla_wagner_kernel(
    choice: Integers,
    reward: Floats,
    rate: float,
    beta: float,
    kernel_rate: float,
    kernel_beta: float,
    options: int = 2,
    start: float = 0.5,
) -> Iterator[Floats]:
    """Their model 5: models 3 and 4 together."""
    value, kernel = np.full(options, 1.0 * start), np.zeros(options)
    for t in range(len(choice)):
        yield softmax(beta * value + kernel_beta * kernel)
        error = reward[t] - value[choice[t]]
        value[choice[t]] += rate * error
        kernel *= 1 - kernel_rate
        kernel[choice[t]] += kernel_rate


@agent(positive_rate=(0, 1), negative_rate=(0, 1), beta=(0, 20))
def two_rates(
    choice: Integers,
    reward: Floats,
    positive_rate: float,
    negative_rate: float,
    beta: float,
    options: int = 2,
    start: float = 0.5,
) -> Iterator[Floats]:
    """Rescorla-Wagner, with one rate for good news and one for bad."""
    value = np.full(options, 1.0 * start)
    for t in range(len(choice)):
        yield softmax(beta * value)
        error = reward[t] - value[choice[t]]
        value[choice[t]] += (positive_rate if error > 0 else negative_rate) * error


@agent(drift=(0, 0.5), beta=(0, 20))
def kalman_filter(
    choice: Integers,
    reward: Floats,
    drift: float,
    beta: float,
    options: int = 2,
    start: float = 0.5,
    start_sd: float = 0.3,
    reward_sd: float = 0.5,
    decay: float = 1.0,
) -> Iterator[Floats]:
    """Daw et al.'s (2006) learner, whose rate follows its uncertainty.

    It believes that each mean takes steps with sd `drift`, and keeps the share `decay` of its
    distance from `start`. The defaults are ours, and suit rewards of 0 or 1.
    """
    mean, variance = np.full(options, 1.0 * start), np.full(options, 1.0 * start_sd**2)
    for t in range(len(choice)):
        yield softmax(beta * mean)
        error = reward[t] - mean[choice[t]]
        gain = variance[choice[t]] / (variance[choice[t]] + reward_sd**2)
        mean[choice[t]] += gain * error
        variance[choice[t]] *= 1 - gain
        mean = decay * mean + (1 - decay) * start
        variance = decay**2 * variance + drift**2
