"""Reading a tree's .eqn file. Its equations are parsed as arithmetic, and never run as code."""

import ast
import keyword
import operator
import re
import unicodedata
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from ..models.trees import Branch, Term, Trees
from ..numerics.sobol import sobol
from ..vocabulary.categories import CategoryModel
from ..vocabulary.constraints import Same
from ..vocabulary.errors import InputError, whole
from ..vocabulary.model import MOST_PARAMETERS
from .files import decode

MOST_BYTES = 2**20
_LONGEST_LINE = 1000
_NAME = re.compile(r"(?<![\w.])[^\W\d][\w.]*")
_OPERATORS = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: np.divide,
    ast.Pow: np.power,
}


def mpt(
    file: str | PathLike[str],
    restrictions: str | PathLike[str] | Sequence[str] = (),
    name: str | None = None,
) -> CategoryModel:
    """Read a multinomial processing tree from an .eqn file.

    Every parameter lies between 0 and 1. The model's predictors are `tree` and `category`.

    Parameters
    ----------
    file : path or str
        A file, or its text. After a title, each line has a tree, a category and the chance of one
        branch.
    restrictions : list of str or path, optional
        Such as ``["Dn = Do", "g = 0.5", "g1 < g2"]``, or a file with one on each line.
    name : str, optional
        By default, that of the file.

    Examples
    --------
    >>> tree = pb.mpt('''One high threshold
    ...     old hit  D + (1-D)*g
    ...     old miss (1-D)*(1-g)
    ...     new fa   g
    ...     new cr   1-g''')
    >>> synthetic = {"hit": [80], "miss": [20], "fa": [20], "cr": [80]}
    >>> pb.fit(tree, data=synthetic).estimate.values.round(2)
    array([[0.75, 0.2 ]])
    """
    is_text = isinstance(file, str) and "\n" in file
    source = "The tree" if is_text else str(file)
    trees = _trees(_lines(str(file) if is_text else _read(file)), source)
    made = CategoryModel(name or ("tree" if is_text else Path(file).stem), trees, {}, {})
    made = made.using(None, **dict.fromkeys(trees.parameters, (0, 1)))
    if isinstance(restrictions, str) and re.search("[=<>]", restrictions):
        return _restricted(made, restrictions)
    if isinstance(restrictions, str | PathLike):
        return _restricted(made, _read(restrictions))
    return _restricted(made, "\n".join(restrictions))


def _read(file: Any) -> str:
    if not Path(file).is_file():
        raise InputError(f"There is no file {file}.")
    whole(f"The size of {file}, in bytes,", Path(file).stat().st_size, 0, MOST_BYTES)
    return decode(Path(file).read_bytes(), str(file))


def _lines(text: str) -> dict[int, str]:
    """By their numbers, without comments and empty ones. Some programs quote their fields."""
    lines = (re.sub(r'#.*|[;,"]', " ", line).strip() for line in text.splitlines())
    return {number: line for number, line in enumerate(lines, 1) if line}


def _trees(lines: dict[int, str], source: str) -> Trees:
    """The first line is a title or a count, unless the trees are incomplete without it."""
    names: dict[str, str] = {}
    first, *rest = list(lines.items()) or [(1, "")]
    branches = [_branch(*line, names, source) for line in rest]
    if not (fault := _fault(trees := _joined(branches, names))):
        return trees
    if first[1].split()[:1] in ([branch.tree] for branch in branches):
        names = {}
        branches = [_branch(*line, names, source) for line in lines.items()]
        if not (fault := _fault(trees := _joined(branches, names))):
            return trees
    raise InputError(f"{source}: {fault}")


def _joined(branches: list[Branch], names: dict[str, str]) -> Trees:
    whole("The number of a tree's parameters", len(names), 0, MOST_PARAMETERS)
    return Trees(branches, list(names))


def _fault(trees: Trees) -> str | None:
    if not trees.labels:
        return "There are no branches. Write one on each line, such as: old hit (1-D)*g"
    for each in 0.05 + 0.9 * sobol(len(trees.parameters), 4).T:
        with np.errstate(all="ignore"):
            chances = trees.chances(**dict(zip(trees.parameters, each, strict=True)))
        totals = dict.fromkeys((tree for tree, _ in trees.labels), 0.0)
        for (tree, _), chance in zip(trees.labels, chances, strict=True):
            totals[tree] += chance
        # Constants are often rounded, as in 0.333.
        if wrong := [tree for tree, total in totals.items() if not abs(total - 1) < 0.005]:
            return (
                f"The branches of the tree {wrong[0]!r} do not sum to 1. Look for one that is "
                "missing, repeated or misspelled."
            )
    return None


def _branch(number: int, line: str, names: dict[str, str], source: str) -> Branch:
    """`names` collects each parameter, with its spelling in the file."""

    def term(node: ast.expr) -> Term:
        match node:
            case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
                return _OPERATORS[type(op)], term(left), term(right)  # type: ignore[return-value]
            case ast.Constant(int() | float() as value):
                return float(value)
            case ast.Name(name) if name in names:
                return name
        raise ValueError

    def renamed(match: re.Match[str]) -> str:
        if names.setdefault(name := _identifier(match[0]), match[0]) != match[0]:
            raise InputError(f"{source}: {names[name]} and {match[0]} are too alike. Rename one.")
        return name

    fields = line.split(maxsplit=2)
    whole(f"{source}, line {number}: Its length", len(line), 1, _LONGEST_LINE)
    equation = _NAME.sub(renamed, "".join(fields[2:])).replace("^", "**")
    try:
        if not re.fullmatch(r"[\w\s.+*/()-]+", equation):
            raise ValueError
        return Branch(
            fields[0], fields[1], term(ast.parse(" ".join(equation.split()), mode="eval").body)
        )
    except SyntaxError, ValueError, OverflowError:
        raise InputError(
            f"{source}, line {number}: {line!r} is not a branch. Write a tree, a category and an "
            "equation of parameters, numbers, brackets and + - * / ^, such as: old hit (1-D)*g"
        ) from None


def _identifier(name: str) -> str:
    """R allows names that Python does not, and three names are ours."""
    name = unicodedata.normalize("NFKC", name).replace(".", "_")
    return name + "_" * (keyword.iskeyword(name) or name in ("name", "self", *Trees.predictors))


def _restricted(model: CategoryModel, text: str) -> CategoryModel:
    """As in MPTinR, all the names of an equality take the last one's value."""
    orders, restricted = [], set[str]()
    for line in _lines(text).values():
        signs, parts = {*re.findall("[=<>]", line)}, re.split(r"\s*[=<>]\s*", line)
        *names, last = map(_identifier, parts)
        if len(signs) != 1 or not all(parts):
            raise InputError(f"{line!r} is no restriction. Write a = b, a = 0.5 or a < b < c.")
        if signs != {"="}:
            orders.append([*names, last][:: 1 if signs == {"<"} else -1])
            continue
        if twice := restricted & {*names}:
            raise InputError(f"{min(twice)} is restricted twice. Join the two, as in a = b = c.")
        restricted |= {*names}
        value = float(parts[-1]) if re.fullmatch(r"-?\d*\.?\d+", parts[-1]) else Same(last)
        if isinstance(value, float) and not 0 <= value <= 1:
            raise InputError(f"In {line!r}, a parameter is a chance, and must lie from 0 to 1.")
        model = model.using(None, **dict.fromkeys(names, value))
    for names in orders:
        model = model.ordered(*names)
    return model
