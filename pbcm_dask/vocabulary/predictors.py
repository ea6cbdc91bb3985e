"""Which column of a design reaches which argument of a model."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from numpy.typing import NDArray

from .design import Design
from .errors import InputError
from .model import Model


class Match(NamedTuple):
    """Columns by the arguments that they reach."""

    by_name: dict[str, str]
    by_order: dict[str, str]


def predictors(model: Model, design: Design) -> dict[str, NDArray[Any]]:
    """The value of each argument that the design supplies."""
    by_name, by_order = match(model, design)
    found = {argument: design.columns[column] for argument, column in (by_name | by_order).items()}
    if len(by_order) > len({*by_order.values()}):  # one array holds a column for each
        found |= {argument: found[argument][:, i] for i, argument in enumerate(by_order)}
    return found


def match(model: Model, design: Design) -> Match:
    """By name in any letter case, and the rest in order."""
    by_name = {
        argument: column for argument in model.inputs if (column := _named(argument, model, design))
    }
    wanted = [a for a, optional in model.inputs.items() if a not in by_name and not optional]
    spare = [column for column in design.columns if column not in by_name.values()]
    if not {*design.columns} <= {*model.constraints.levels}:
        spare = [column for column in spare if column not in model.constraints.levels]
    if len(wanted) > 1 and len(spare) == 1 and design.columns[spare[0]].shape[1:] == (len(wanted),):
        spare *= len(wanted)
    if wanted and len(wanted) != len(spare):
        raise InputError(
            f"Model {model.name!r} takes {', '.join(wanted)} from x, which holds "
            f"{', '.join(design.columns)}. Name the predictors, as in x={{{wanted[0]!r}: ...}}"
            ", and give each parameter a range."
        )
    return Match(by_name, dict(zip(wanted, spare, strict=False)))


def check_matches(models: Sequence[Model], design: Design) -> None:
    """Refuse a match by order that may be a mistake, and a column that reaches no model."""
    matches = {model: match(model, design) for model in models}
    levels = {column for model in models for column in model.constraints.levels}
    for model, own in matches.items():
        for argument, column in own.by_order.items():
            if len({*design.columns} - levels) > 1 and (doubt := _doubt(model, argument, matches)):
                raise InputError(
                    f"Model {model.name!r} would take {argument} from the column {column!r}, but "
                    f"{doubt}. If {argument} is a parameter, give it a range. Otherwise name its "
                    f"column, as in x={{{argument!r}: ...}}."
                )
    used = {c for own in matches.values() for c in (own.by_name | own.by_order).values()}
    unused = [column for column in design.columns if column not in used | levels]
    unfilled = {a: None for m, own in matches.items() for a in m.inputs if a not in own[0] | own[1]}
    if unused and (used or unfilled):
        hint = f", or give it the name of an argument: {', '.join(unfilled)}" if unfilled else ""
        raise InputError(f"No model uses the column {unused[0]!r}. Leave it out of x{hint}.")


def matches_by_order(models: Sequence[Model], design: Design) -> Iterator[str]:
    """For the summary, such as "power and exponential take t from 'delay'"."""
    takers: dict[str, list[str]] = {}
    for model in models:
        if (pairs := match(model, design).by_order.items()) and {c for _, c in pairs} != {"x"}:
            words = ", ".join(f"{argument} from {column!r}" for argument, column in pairs)
            takers.setdefault(words, []).append(model.name)
    for words, names in takers.items():
        yield f"{' and '.join(names)} take{'s' * (len(names) == 1)} {words}"


def _named(argument: str, model: Model, design: Design) -> str | None:
    if argument in design.columns:
        return argument
    alike = [c for c in design.columns if _folded(c) == _folded(argument) and c not in model.inputs]
    if len(alike) > 1:
        raise InputError(
            f"The columns {alike[0]!r} and {alike[1]!r} could both be {argument} of model "
            f"{model.name!r}. Say which, as in x={{{argument!r}: {alike[0]!r}}}."
        )
    return alike[0] if alike else None


def _folded(name: str) -> str:
    return "_".join(name.casefold().replace("_", " ").split())


def _doubt(model: Model, argument: str, matches: dict[Model, Match]) -> str | None:
    own = matches[model]
    column, order = own.by_order[argument], list(model.arguments)
    for rival, theirs in matches.items():
        if argument in rival.ranges:
            return f"in {rival.name!r} that is a parameter"
        if column in theirs.by_name.values():
            return f"{rival.name!r} takes that column by its name"
        if theirs.by_order.get(argument, column) != column:
            return f"{rival.name!r} would take it from {theirs.by_order[argument]!r}"
    before, after = order[: order.index(argument)], order[order.index(argument) + 1 :]
    has_predictor_before = any(name in model.inputs for name in before)
    is_last = own.by_name and not any(name in own.by_name for name in after)
    if is_last or (has_predictor_before and any(name in model.ranges for name in before)):
        return "it stands where a parameter would"
    return None
