"""Signal detection and its rivals, for yes-no responses or any number of confidence ratings."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

from scipy.special import ndtr
lazy from scipy import stats

from ..vocabulary.categories import CategoryChances, CategoryModel
from ..vocabulary.errors import InputError, whole
from ..vocabulary.priors import Prior

MOST_RATINGS = 30
_OLD = ("old", "target", "signal", "present", "yes")
_NEW = ("new", "lure", "noise", "absent", "no")


def equal_variance(ratings: int = 2) -> CategoryModel:
    """Signal detection: strength is normal with sd 1, around 0 for new items and `d` for old.

    The criteria `c1` < `c2` < ... cut it into ratings.

    Parameters
    ----------
    ratings : int
        How many responses there are, from 2 to 30. The model's predictors are `item` (old or new,
        1 or 0) and `response`: a rating from surely new to surely old, or those two words.

    Examples
    --------
    >>> pb.models.equal_variance()(item=["old", "new"], d=2, c1=1).round(2)
    array([0.84, 0.16])
    """
    return _detection(equal_variance, ratings)


def unequal_variance(ratings: int = 2) -> CategoryModel:
    """`equal_variance`, but the strength of old items has the standard deviation `sd`.

    Parameters
    ----------
    ratings : int
        As for `equal_variance`.

    Examples
    --------
    >>> pb.models.unequal_variance(4).parameters
    ('d', 'sd', 'c1', 'c2', 'c3')
    """
    sd = Prior(stats.lognorm(0.4, scale=1.25), fit=(0.001, 30))
    return _detection(unequal_variance, ratings, sd=sd)


def dual_process(ratings: int = 2) -> CategoryModel:
    """`equal_variance`, but a share `R` of old items is recollected, and gets the top rating.

    Parameters
    ----------
    ratings : int
        As for `equal_variance`.

    References
    ----------
    Yonelinas (1994), "Receiver-operating characteristics in recognition memory".

    Examples
    --------
    >>> pb.models.dual_process(4).parameters
    ('d', 'R', 'c1', 'c2', 'c3')
    """
    return _detection(dual_process, ratings, R=(0, 1))


def two_high_threshold(ratings: int = 2) -> CategoryModel:
    """Old items are detected with chance `Do`, and new ones with `Dn`. The rest is guessed.

    A guess is "old" with chance `g`. With ratings, `s1`, `s2` ... give the confidence of a
    detection: the chance of the highest, failing that of the next, and so on. `o1` ... and `n1`
    ... do the same for the guesses "old" and "new". With an odd number of ratings, a share `u` of
    the guesses takes the middle one.

    Parameters
    ----------
    ratings : int
        As for `equal_variance`.

    Examples
    --------
    >>> pb.models.two_high_threshold(4).parameters
    ('Do', 'Dn', 'g', 's1', 'o1', 'n1')
    """
    steps = range(1, whole("ratings", ratings, 2, MOST_RATINGS) // 2)
    names = ["Do", "Dn", "g", *["u"] * (ratings % 2), *(f"{k}{i}" for k in "son" for i in steps)]
    return _model(two_high_threshold, _Thresholds(ratings, names), dict.fromkeys(names, (0, 1)))


def are_old(items: Sequence[Any], name: str = "item") -> list[bool]:
    codes = {1: True, 0: False} | dict.fromkeys(_OLD, True) | dict.fromkeys(_NEW, False)
    codes |= {"1": True, "0": False, "true": True, "false": False}
    folded = [each.casefold() if isinstance(each, str) else each for each in items]
    if unknown := [each for each in folded if each not in codes]:
        raise InputError(
            f"{name} holds {unknown[0]!r}. Write 1 and 0, or "
            f"{', '.join(map('/'.join, zip(_OLD, _NEW, strict=True)))}."
        )
    return [codes[each] for each in folded]


def as_ratings(responses: Sequence[Any]) -> list[float]:
    """Numbers that rise with the confidence that an item is old."""
    try:
        return [float(each) for each in responses]
    except ValueError:
        return [float(each) for each in are_old(responses, "response")]


class _Ratings(CategoryChances):
    predictors, optional = ("item", "response"), 1

    def __init__(self, ratings: int, parameters: Sequence[str]) -> None:
        self.ratings = ratings
        labels = [(item, r) for item in ("old", "new") for r in range(1, ratings + 1)]
        super().__init__(labels, parameters)

    def find(self, kinds: Any, names: Any) -> list[int]:
        if names is None and self.ratings == 2:  # the chance of "old", for a Binomial
            return [1 if old else 3 for old in are_old(kinds)]
        given = as_ratings(names or ())
        if len(scale := sorted({*given})) != self.ratings:
            raise InputError(
                f"It is a model of {self.ratings} ratings, but response holds {len(scale)}. Give "
                "every rating a count, even of 0, or make the model with their number."
            )
        pairs = zip(are_old(kinds), given, strict=True)
        return [scale.index(rating) + (0 if old else self.ratings) for old, rating in pairs]


class _Detection(_Ratings):
    def chances(self, d: Any, sd: Any = 1, R: Any = 0, **values: Any) -> list[Any]:  # type: ignore[override]
        criteria = [values[f"c{i}"] for i in range(1, self.ratings)]
        familiar = 1 - R
        old = [0, *(familiar * ndtr((c - d) / sd) for c in criteria), 1]
        new = [0, *map(ndtr, criteria), 1]
        return [upper - lower for below in (old, new) for lower, upper in pairwise(below)]


class _Thresholds(_Ratings):
    def chances(self, **values: Any) -> list[Any]:
        def confidence(letter: str, left: Any) -> list[Any]:
            """From the highest down."""
            shares = []
            for step in range(1, self.ratings // 2):
                shares.append(left * values[f"{letter}{step}"])
                left = left - shares[-1]
            return [*shares, left]

        do, dn, g, unsure = values["Do"], values["Dn"], values["g"], values.get("u", 0)
        guess = confidence("n", (1 - unsure) * (1 - g)) + [unsure] * (self.ratings % 2)
        guess += confidence("o", (1 - unsure) * g)[::-1]
        old, new = ([missed * share for share in guess] for missed in (1 - do, 1 - dn))
        for step, share in enumerate(confidence("s", 1)):
            old[-1 - step], new[step] = old[-1 - step] + do * share, new[step] + dn * share
        return old + new


def _detection(maker: Callable[..., Any], ratings: int, **more: Any) -> CategoryModel:
    """People without errors fit best far out, where the priors have next to no mass."""
    criteria = [f"c{i}" for i in range(1, whole("ratings", ratings, 2, MOST_RATINGS))]
    ranges = {"d": Prior(stats.norm(1.5, 1.25), fit=(-5, 50))} | more
    ranges |= dict.fromkeys(criteria, Prior(stats.norm(0.75, 1.25), fit=(-10, 30)))
    made = _model(maker, _Detection(ratings, list(ranges)), ranges)
    return made.ordered(*criteria) if criteria[1:] else made


def _model(maker: Callable[..., Any], function: _Ratings, ranges: dict[str, Any]) -> CategoryModel:
    function.__doc__ = maker.__doc__
    return CategoryModel(maker.__name__, function, {}, {}).using(None, **ranges)
