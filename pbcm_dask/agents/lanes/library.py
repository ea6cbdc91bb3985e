"""The operators and library functions that an agent can use in lanes."""

import math
import operator
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import numpy as np
from numba.core.cgutils import for_range
from scipy import special

from ...distributions.wiener import Wiener
from ..agent import softmax
from .arithmetic import REAL, WHOLE
from .memory import Memory, Series, is_constant

Table = dict[Any, Callable[..., Any]]


def library(code: Memory) -> Table:
    """What stands in for each function, when an argument is known only at run time."""
    cellwise = {f: partial(code.each, ours) for fs, ours in _on_cells(code).items() for f in fs}
    return cellwise | {f: ours for fs, ours in _on_arrays(code).items() for f in fs}


def _on_cells(code: Memory) -> Table:
    add, sub, mul, div = (partial(code.combine, name) for name in ("add", "sub", "mul", "div"))
    larger, smaller = (partial(code.strict_extreme, relation) for relation in "><")
    relations = {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}
    return {
        (operator.add, np.add): add,
        (operator.sub, np.subtract): sub,
        (operator.mul, np.multiply): mul,
        (operator.truediv, np.divide): div,
        (operator.floordiv,): code.quotient,
        (operator.mod,): code.remainder,
        (operator.pow, np.power, math.pow, pow): code.power,
        (operator.neg,): partial(mul, -1),
        (operator.pos,): partial(mul, 1),
        (operator.not_, np.logical_not): code.negate,
        (operator.and_,): partial(code.bitwise, "and_"),
        (operator.or_,): partial(code.bitwise, "or_"),
        (operator.xor,): partial(code.bitwise, "xor"),
        **{(getattr(operator, f),): partial(code.compare, r) for f, r in relations.items()},
        **{
            (getattr(np, f), getattr(math, f)): partial(code.function, f)
            for f in ("log", "log2", "log10", "sqrt", "sin", "cos", "tanh")
        },
        (np.exp, math.exp): code.exp,
        (special.expit,): lambda x: div(1, add(1, code.exp(mul(-1, x)))),
        (special.logit,): lambda p: code.function("log", div(p, sub(1, p))),
        (abs, np.abs, math.fabs): code.absolute,
        (np.square,): lambda x: mul(x, x),
        (np.sign,): lambda x: code.where(
            code.compare(">", x, 0), 1, code.where(code.compare("<", x, 0), -1, x)
        ),
        (np.isnan, math.isnan): lambda x: code.compare("!=", x, x),
        (np.maximum,): larger,
        (np.minimum,): smaller,
        (np.clip,): lambda x, low, high: smaller(larger(x, low), high),
        (np.where,): code.where,
        (int, np.int64): lambda x: code.cast(x, WHOLE),
        (float, np.float64): lambda x: code.alike(x, least=REAL)[0],
        (bool,): code.truth,
    }


def _on_arrays(code: Memory) -> Table:
    def fold(operation: Any, values: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
        if isinstance(values, Series):
            result = code.allocate(code.item(values, 0))
            with for_range(code.builder, code.cast(values.length, WHOLE), start=WHOLE(1)) as step:
                code.store(result, operation(code.load(result), values.at(step.index)))
            return code.load(result)
        pairwise = np.frompyfunc(operation, 2, 1, identity=None)
        return pairwise.reduce(code.cells(values), axis, keepdims=keepdims)

    def total(values: Any, axis: Any = None, **more: Any) -> Any:
        return fold(partial(code.combine, "add"), code.each(mul, values, 1), axis, **more)

    def mean(values: Any, axis: Any = None) -> Any:
        count = code.cells(values).size if axis is None else code.cells(values).shape[axis]
        return code.each(partial(code.combine, "div"), total(values, axis), count)

    def dot(a: Any, b: Any) -> Any:
        a, b = code.cells(a), code.cells(b)
        if not {a.ndim, b.ndim} <= {1, 2}:
            raise TypeError("a product needs vectors or matrices")
        return total(code.each(mul, a[..., None] if b.ndim == 2 else a, b), -b.ndim)

    def extreme(relation: str, *values: Any) -> Any:
        return fold(partial(code.extreme, relation), values if values[1:] else values[0], 0)

    def span(*ends: Any) -> Series:
        start, stop = (0, *ends) if len(ends) == 1 else ends
        length = code.extreme(">", code.combine("sub", stop, start), 0)
        return Series(length, partial(code.combine, "add", start))

    def zipped(*values: Any, strict: bool = False) -> Series:
        parts = [code.series(each) for each in values]
        lengths = [part.length for part in parts]
        length = min(lengths) if is_constant(lengths) else extreme("<", lengths)
        return Series(length, lambda index: tuple(part.at(index) for part in parts))

    def numbered(values: Any) -> Series:
        series = code.series(values)
        return Series(series.length, lambda index: (index, series.at(index)))

    mul = partial(code.combine, "mul")
    return {
        (softmax, special.softmax): partial(_softmax, code),
        (Wiener,): Wiener,
        (np.sum,): total,
        (sum,): lambda values: total(values, 0),
        (np.mean,): mean,
        (np.prod,): partial(fold, mul),
        (np.max, np.amax): partial(fold, partial(code.strict_extreme, ">")),
        (np.min, np.amin): partial(fold, partial(code.strict_extreme, "<")),
        (max,): partial(extreme, ">"),
        (min,): partial(extreme, "<"),
        (operator.matmul, np.dot): dot,
        (np.array, np.copy): lambda values, dtype=float: code.cells(values),
        (np.ones_like,): lambda values: np.ones(code.cells(values).shape),
        (special.logsumexp,): partial(_logsumexp, code),
        (np.full,): lambda shape, fill_value, dtype=float: code.full(shape, fill_value),
        (np.zeros, np.empty): lambda shape, dtype=float: code.full(shape, np.zeros((), dtype)),
        (np.ones,): lambda shape, dtype=float: code.full(shape, np.ones((), dtype)),
        (np.zeros_like,): lambda values: np.zeros(code.cells(values).shape),
        (len,): lambda values: code.series(values).length,
        (range,): span,
        (zip,): zipped,
        (enumerate,): numbered,
    }


def attribute(code: Memory, value: Any, name: str) -> Any:
    """An attribute or method of an array or a column."""
    if isinstance(value, Series) and name in ("size", "shape"):
        return value.length if name == "size" else (value.length,)
    if name in ("size", "shape", "ndim"):
        return getattr(code.cells(value), name)
    if name == "T":
        return tuple(code.cells(value).T)
    return partial(getattr(np, name), value)


def _logsumexp(code: Memory, values: Any) -> Any:
    cells, add = list(code.cells(values)), partial(code.combine, "add")
    top = reduce(partial(code.extreme, ">"), cells)
    weights = (code.exp(code.combine("sub", cell, top)) for cell in cells)
    return add(top, code.function("log", reduce(add, weights)))


def _softmax(code: Memory, values: Any) -> np.ndarray:
    cells, combine = list(code.cells(values)), code.combine
    if len(cells) == 2:  # the larger weight is 1, so one exponential will do
        gap = combine("sub", cells[1], cells[0])
        smaller = code.exp(combine("mul", -1, code.absolute(gap)))
        weights = [code.where(code.compare(side, gap, 0), 1.0, smaller) for side in "<>"]
    else:
        top = reduce(partial(code.extreme, ">"), cells)
        weights = [code.exp(combine("sub", cell, top)) for cell in cells]
    share = combine("div", 1, reduce(partial(combine, "add"), weights))
    return code.each(partial(combine, "mul", share), weights)
