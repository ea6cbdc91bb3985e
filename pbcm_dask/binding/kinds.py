"""The one place that knows which kinds of model there are."""

from collections.abc import Sequence

from ..numerics.tiles import CACHE
from ..vocabulary.errors import InputError
from ..vocabulary.model import Model, in_study
from ..vocabulary.noise import NEEDS_NOISE
from ..vocabulary.predictors import check_matches
from ..vocabulary.situation import Situation
from .agent import BoundAgent
from .bound import BoundModel, Layout
from .distribution import BoundDistribution
from .formula import BoundFormula
from .simulator import BoundSimulator
from .table import MOST_NUMBERS, Table, table_places

KINDS: tuple[type[BoundModel], ...] = (BoundAgent, BoundFormula, BoundDistribution, BoundSimulator)


def kind_of(model: Model, situation: Situation) -> type[BoundModel]:
    for kind in KINDS:
        if kind.suits(model, situation):
            return kind
    raise InputError(f"Model {model.name!r} {NEEDS_NOISE}")


def bind(model: Model, situation: Situation, table: Table | None = None) -> BoundModel:
    """A simulator's table is costly, and must be given. Any other is made when it is needed."""
    (model,) = in_study([model], situation.designs)
    if table:
        return BoundSimulator(model, situation, table)
    bound = kind_of(model, situation)(model, situation)
    most = max(64, CACHE // int(bound.points.max())) if bound.costly else MOST_NUMBERS
    if model.has_likelihood and situation.fit and (rows := situation.fit.table(model, most)):
        return with_rows(bound, rows)
    return bound


def with_rows(bound: BoundModel, rows: int) -> BoundModel:
    return bound.with_table(table_places(len(bound.space), rows, int(bound.points.max())))


def layout_of(models: Sequence[Model], situation: Situation) -> Layout:
    """Check that these models can be rivals here, and return the shape of the longest data set."""
    models = in_study(models, situation.designs)
    check_matches(models, situation.design)
    kind_of(models[0], situation).check_rivals(models, situation)
    found = []
    for each in situation.each:
        layouts = {model.name: kind_of(model, each).check(model, each) for model in models}
        for field, words in ("points", "length"), ("columns", "what they record"):
            own = {name: getattr(layout, field) for name, layout in layouts.items()}
            if len({*own.values()}) > 1:
                raise InputError(f"The models' data sets differ in {words}: {own}.")
        found.append(layouts[models[0].name])
        each.noise.check_points(found[-1].points)
    return max(found)
