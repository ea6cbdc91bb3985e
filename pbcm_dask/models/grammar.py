"""Two accounts of how a list of letter strings is learned, and Miller's (1958) lists."""

import functools
import itertools
import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..vocabulary.arrays import Flags, Floats, Integers
from ..vocabulary.errors import InputError
from ..vocabulary.model import simulator
from . import chunking_kernel, parser_kernel
from .conditions import Frozen, conditions, freeze, thaw

MILLER_LISTS = {
    "L1": "SSXG NNXSG SXSXG SSXNSG SXXXSG NNSXNSG SXSXNSG SXXXSXG SXXXXSG",
    "L2": "NNSG NNSXG SXXSG NNXSXG NNXXSG NNXXSXG NNXXXSG SSXNSXG SSXNXSG",
    "R1": "GNSX NSGXN XGSSN SXNNGN XGSXXS GSXXGNS NSXXGSG SGXGGNN XXGNSGG",
    "R2": "NXGS GNXSG SXNGG GGSNXG NSGNGX NGSXXNS NGXXGGN SXGXGNS XGSNGXG",
}
"""The grammatical (L) and random (R) lists of Miller's "Free recall of redundant strings of
letters"."""

MOST_PRESENTATIONS = 4000
MOST_LETTERS = 64
_PAPER_DESIGNS = {4: (("L1", "R1"), 2), 20: (("L1", "R1"), 10), 60: (tuple(MILLER_LISTS), 15)}


@simulator(c=(0, 3), d=(0, 1), letter_strength=10)
def CC(
    strings: NDArray[np.str_],
    passes: Integers,
    c: float,
    d: float,
    letter_strength: float,
    runs: Any,
    rng: np.random.Generator,
) -> Floats:
    """Competitive Chunking: the mean number of strings recalled, which are those seen as one chunk.

    A chunk's strength is the sum of age^-d over its uses, and its support the mean strength of its
    parts. It is retrieved with probability tanh(c support / 2).

    Parameters
    ----------
    strings, passes : array
        Each point's list, and the pass after which it is tested, as from `grammar_design`.
    c : 0 to 3
        Competition.
    d : 0 to 1
        Decay.
    letter_strength : fixed at 10
        The strength of a single letter.
    runs, rng
        The number of runs, and a NumPy generator. The verbs supply both.

    References
    ----------
    Our reading of Servan-Schreiber and Anderson (1990).

    Examples
    --------
    >>> free_letters = pb.models.CC.using(letter_strength=(1, 20))
    """
    settings = _checked(c=c, d=d, letter_strength=letter_strength)
    recalled = np.empty(np.size(passes))
    for each in _lessons(freeze(strings, str), freeze(passes, float), freeze(runs, float)):
        curve = chunking_kernel.learning_curve(
            each.letters, each.lengths, each.tested, each.runs, settings, rng.integers(2**63)
        )
        recalled[each.points] = curve[each.passes - 1]
    return recalled


@simulator(m=(0, 2), f=(0, 1), i=(0, 0.5), t=(0, 3))
def PARSER(
    strings: NDArray[np.str_],
    passes: Integers,
    m: float,
    f: float,
    i: float,
    t: float,
    runs: Any,
    rng: np.random.Generator,
) -> Floats:
    """PARSER: the mean number of strings that have become units.

    A percept is 1 to 3 units, and a new one is stored with weight 1. At each step the units read
    gain m, every unit loses f, and the others that share a letter with the percept lose i.

    Parameters
    ----------
    strings, passes : array
        Each point's list, and the pass after which it is tested, as from `grammar_design`.
    m : 0 to 2
        Gain.
    f : 0 to 1
        Forgetting.
    i : 0 to 0.5
        Interference.
    t : 0 to 3
        The weight that a unit needs to shape perception.
    runs, rng
        The number of runs, and a NumPy generator. The verbs supply both.

    References
    ----------
    Our reading of Perruchet and Vinter (1998).

    Examples
    --------
    >>> published = pb.models.PARSER.using(m=0.5, f=0.05, i=0.005, t=1)
    """
    settings = _checked(m=m, f=f, i=i, t=t)
    learned = np.empty(np.size(passes))
    for each in _lessons(freeze(strings, str), freeze(passes, float), freeze(runs, float)):
        substrings, lengths, kinds, sets = _units(each.strings)
        curve = parser_kernel.learning_curve(
            substrings, lengths, kinds, sets, each.tested, each.runs, settings, rng.integers(2**63)
        )
        learned[each.points] = curve[each.passes - 1]
    return learned


def grammar_design(ndp: int | None = None) -> dict[str, NDArray[Any]]:
    """Schultheis and Singhaniya's 4, 20 or 60 points. The default, 60, is their union."""
    if ndp is not None and ndp not in _PAPER_DESIGNS:
        raise InputError(f"The paper's grammar designs have 4, 20 or 60 points, not {ndp!r}.")
    names, passes = _PAPER_DESIGNS[ndp or 60]
    return {
        "strings": np.repeat([MILLER_LISTS[name] for name in names], passes),
        "passes": np.tile(np.arange(1, passes + 1), len(names)),
    }


class _Lesson(NamedTuple):
    """One list, and the points that are measured on it."""

    strings: tuple[str, ...]
    letters: Integers
    lengths: Integers
    runs: int
    points: Integers
    passes: Integers
    tested: Flags


@functools.lru_cache(maxsize=64)
def _lessons(*frozen: Frozen) -> list[_Lesson]:
    lists, passes, runs = map(thaw, frozen)
    if lists.ndim != 1 or not lists.size or lists.shape != passes.shape:
        raise InputError(
            "strings and passes must each hold one value for each point: a list such as "
            "'SSXG NNXSG', and the pass after which it is tested."
        )
    if (wrong := passes[~((passes >= 1) & (passes == np.round(passes)))]).size:
        raise InputError(f"passes must hold whole numbers from 1 up, not {wrong[0]:g}.")
    lessons = []
    labels = [tuple(each.split()) for each in lists.tolist()]
    for strings, count, points in conditions("strings", labels, runs):
        if (shown := len(strings) * passes[points].max()) > MOST_PRESENTATIONS:
            raise InputError(
                f"{len(strings)} strings over {passes[points].max():g} passes make {shown:g} "
                f"presentations, but the limit is {MOST_PRESENTATIONS:,}."
            )
        spelling, asked = _spelled(strings), passes[points].astype(np.int64)
        lessons.append(
            _Lesson(strings, *spelling, count, points, asked, np.bincount(asked)[1:] > 0)
        )
    return lessons


def _spelled(strings: tuple[str, ...]) -> tuple[Integers, Integers]:
    """Each string as a row of letter numbers, and its length."""
    alphabet = sorted(set("".join(strings)))
    lengths = np.array([len(string) for string in strings])
    if not strings or not 2 <= lengths.min() <= lengths.max() <= MOST_LETTERS:
        raise InputError(
            f"The list {' '.join(strings)!r} must hold strings of 2 to {MOST_LETTERS} letters, "
            "with spaces between the strings only."
        )
    if len(alphabet) > MOST_LETTERS:
        raise InputError(f"A list uses {len(alphabet)} letters, but the limit is {MOST_LETTERS}.")
    letters = np.zeros((len(strings), lengths.max()), np.int64)
    for row, string in zip(letters, strings, strict=True):
        row[: len(string)] = [alphabet.index(letter) for letter in string]
    return letters, lengths


@functools.lru_cache(maxsize=64)
def _units(strings: tuple[str, ...]) -> tuple[Integers, Integers, Integers, Integers]:
    """A list's substrings, lengths, kinds and letter sets, as PARSER's kernel takes them."""
    letters, lengths = _spelled(strings)
    substrings = np.zeros((len(strings), lengths.max(), lengths.max() + 1), np.uint32)
    numbers: dict[bytes, int] = {}
    for row, length in enumerate(lengths):
        for start, stop in itertools.combinations(range(length + 1), 2):
            unit = bytes(letters[row, start:stop].tolist())
            substrings[row, start, stop] = numbers.setdefault(unit, len(numbers))
    bits = np.array([sum(1 << letter for letter in set(unit)) for unit in numbers], np.uint64)
    letter_sets, kinds = np.unique(bits, return_inverse=True)
    return substrings, lengths, kinds.astype(np.uint32), letter_sets


def _checked(**parameters: float) -> tuple[float, ...]:
    for name, value in parameters.items():
        if not 0 <= value < math.inf:
            raise InputError(f"{name} must be a finite number of at least 0, not {value:g}.")
    return tuple(map(float, parameters.values()))
