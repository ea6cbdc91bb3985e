"""Slow, literal versions of the simulators, which share no code with the kernels."""

import math

import numpy as np


def race(level, gain, leak, inhibition, sd, threshold, runs, rng, step_size=1, max_steps=1000):
    """Each run's number of steps, and its winning unit (-1 if it was capped)."""
    inputs = 0.5 + 0.5 * gain * level * np.array([1, -1])
    x, going = np.zeros((runs, 2)), np.arange(runs)
    steps, winner = np.full(runs, max_steps), np.full(runs, -1)
    for step in range(1, max_steps + 1):
        drift = inputs - leak * x - inhibition * x[:, ::-1]
        x = np.maximum(0, x + drift * step_size + sd * step_size**0.5 * rng.normal(size=x.shape))
        over = (x[:, 0] > threshold) | (x[:, 1] > threshold)
        steps[going[over]], winner[going[over]] = step, x[over].argmax(axis=1)
        x, going = x[~over], going[~over]
        if not going.size:
            break
    return steps, winner


class Chunker:
    """Competitive Chunking. A chunk is a letter, or a tuple of chunks."""

    def __init__(self, random, c, d, letter_strength=10):
        self.random, self.c, self.d, self.letter_strength = random, c, d, letter_strength
        self.events, self.clock = {}, 0

    def strength(self, chunk, now):
        if isinstance(chunk, str):
            return self.letter_strength
        return sum((now - then) ** -self.d for then in self.events[chunk])

    def support(self, chunk, now):
        return math.fsum(self.strength(part, now) for part in chunk) / len(chunk)

    def drawn(self, chunk, now):
        shrink = math.exp(-self.c * self.support(chunk, now))
        return self.random.random() < (1 - shrink) / (1 + shrink)

    @staticmethod
    def neighbours(percept):
        for size in (2, 3):
            for start in range(len(percept) - size + 1):
                offsets, chunk = zip(*percept[start : start + size], strict=True)
                yield offsets, chunk

    def perceive(self, string, now):
        percept, failed, used = list(enumerate(string)), set(), set()
        while True:
            retrieved = []
            for offsets, chunk in self.neighbours(percept):
                if chunk in self.events and (chunk, offsets[0]) not in failed:
                    if self.drawn(chunk, now):
                        rank = self.strength(chunk, now), self.random.random()
                        retrieved.append((rank, offsets, chunk))
                    else:
                        failed.add((chunk, offsets[0]))
            if not retrieved:
                return percept, used
            taken, elements = set(), dict(percept)
            for _, offsets, chunk in sorted(retrieved, reverse=True):
                if taken.isdisjoint(offsets):
                    taken.update(offsets)
                    used.add(chunk)
                    elements[offsets[0]] = chunk
                    for offset in offsets[1:]:
                        del elements[offset]
            percept = list(elements.items())

    def study(self, string):
        self.clock = now = self.clock + 1
        percept, used = self.perceive(string, now)
        proposals = [
            (self.support(chunk, now), self.random.random(), chunk)
            for _, chunk in self.neighbours(percept)
            if chunk not in self.events and self.drawn(chunk, now)
        ]
        for chunk in used:
            self.events[chunk].append(now)
        if proposals:
            self.events[max(proposals)[2]] = [now]

    def knows(self, string):
        return len(self.perceive(string, self.clock + 1)[0]) == 1


class Parser:
    def __init__(self, random, m, f, i, t):
        self.random, self.m, self.f, self.i, self.t = random, m, f, i, t
        self.weights = {}

    def knows(self, string):
        return string in self.weights and self.weights[string] >= self.t - 1e-9

    def study(self, string):
        while string:
            units = []
            for _ in range(self.random.randint(1, 3)):
                if string:
                    known = (
                        string[:n] for n in range(len(string), 1, -1) if self.knows(string[:n])
                    )
                    units.append(next(known, string[0]))
                    string = string[len(units[-1]) :]
            self.learn(units)

    def learn(self, units):
        percept, before = "".join(units), self.weights
        after = {}
        for unit, weight in before.items():
            if unit in units or unit == percept:
                weight += self.m
            elif set(unit) & set(percept):
                weight -= self.i
            after[unit] = weight - self.f
        if len(percept) > 1 and percept not in before:
            after[percept] = 1
        self.weights = {unit: weight for unit, weight in after.items() if weight > 1e-9}


def curves(learner, strings, passes, runs, random, **parameters):
    """The number of strings known after each pass, one run to a row."""
    strings, known = strings.split(), np.zeros((runs, passes))
    for run in known:
        memory = learner(random, **parameters)
        for each in range(passes):
            for string in random.sample(strings, len(strings)):
                memory.study(string)
            run[each] = sum(map(memory.knows, strings))
    return known
