"""Arithmetic on single numbers and on vectors of them, written out as LLVM instructions."""

import math
from functools import reduce
from itertools import batched
from typing import Any

import numpy as np
from llvmlite import ir

LANES = 8
FLAG, WHOLE, REAL = ir.IntType(1), ir.IntType(64), ir.DoubleType()
FLAGS, WHOLES, REALS = (ir.VectorType(each, LANES) for each in (FLAG, WHOLE, REAL))
_LN2 = (0.6931471803691238, 1.9082149292705877e-10)  # a multiple of the first part is exact
_ROUNDER = 1.5 * 2**52  # adding it leaves the nearest integer in the lowest bits


def type_of(value: Any) -> Any:
    if isinstance(value, ir.Value):
        return value.type
    if np.asarray(value).dtype.kind not in "biuf":
        raise TypeError(f"{value!r} stands where a number may")
    return {"b": FLAG, "i": WHOLE, "u": WHOLE, "f": REAL}[np.asarray(value).dtype.kind]


def widest(*types: Any) -> Any:
    """The type that can hold all of these."""
    if FLAGS in types or REALS in types:
        return FLAGS if all(each in (FLAG, FLAGS) for each in types) else REALS
    return max(types, key=[FLAG, WHOLE, REAL].index)


class Arithmetic:
    """Each method takes Python's numbers or LLVM's, and widens them as NumPy would."""

    def __init__(self, builder: ir.IRBuilder) -> None:
        self.builder = builder

    def cast(self, value: Any, to: Any) -> Any:
        build, kind = self.builder, type_of(value)
        if not isinstance(value, ir.Value):
            value = kind(float(value) if kind == REAL else int(value))
        if kind == to:
            return value
        if to in (FLAGS, REALS) and kind not in (FLAGS, REALS):
            one = build.insert_element(to(None), self.cast(value, to.element), WHOLE(0))
            return build.shuffle_vector(one, one, ir.VectorType(ir.IntType(32), LANES)(None))
        if kind in (FLAGS, REALS) and to not in (FLAGS, REALS):
            raise TypeError("a whole number depends on a parameter")
        if to in (FLAG, FLAGS):
            return self.compare("!=", value, 0)
        if kind == REAL:
            return self.external("llvm.fptosi.sat.i64.f64", WHOLE, value)
        if kind == WHOLE:
            return build.sitofp(value, to)
        return build.zext(value, to) if to == WHOLE else build.uitofp(value, to)

    def alike(self, *values: Any, least: Any = FLAG) -> list[Any]:
        kind = widest(least, *map(type_of, values))
        return [self.cast(value, kind) for value in values]

    def truth(self, value: Any) -> Any:
        return self.cast(value, FLAGS if type_of(value) in (FLAGS, REALS) else FLAG)

    def combine(self, operation: str, a: Any, b: Any) -> Any:
        """`add`, `sub`, `mul` or `div`."""
        if operation == "add" and widest(type_of(a), type_of(b)) in (FLAG, FLAGS):
            raise TypeError("Python and NumPy add truth values differently")
        a, b = self.alike(a, b, least=REAL if operation == "div" else WHOLE)
        return getattr(self.builder, operation if a.type == WHOLE else f"f{operation}")(a, b)

    def bitwise(self, operation: str, a: Any, b: Any) -> Any:
        return getattr(self.builder, operation)(*self.alike(a, b))

    def logical(self, operation: str, a: Any, b: Any) -> Any:
        return self.bitwise(operation, self.truth(a), self.truth(b))

    def negate(self, a: Any) -> Any:
        return self.builder.not_(self.truth(a))

    def compare(self, relation: str, a: Any, b: Any) -> Any:
        a, b = self.alike(a, b, least=WHOLE)
        if a.type == WHOLE:
            return self.builder.icmp_signed(relation, a, b)
        real = self.builder.fcmp_unordered if relation == "!=" else self.builder.fcmp_ordered
        return real(relation, a, b)

    def where(self, condition: Any, a: Any, b: Any) -> Any:
        condition = self.truth(condition)
        return self.builder.select(condition, *self.alike(a, b, least=condition.type))

    def extreme(self, relation: str, a: Any, b: Any) -> Any:
        """As Python's `max` and `min`, which keep a NaN only if it comes first."""
        return self.where(self.compare(relation, b, a), b, a)

    def strict_extreme(self, relation: str, a: Any, b: Any) -> Any:
        """As NumPy's, which keep any NaN."""
        return self.where(self.compare("!=", b, b), b, self.extreme(relation, a, b))

    def absolute(self, a: Any) -> Any:
        if type_of(a) in (REAL, REALS):
            return self.function("fabs", a)
        return self.extreme(">", a, self.combine("sub", 0, a))

    def quotient(self, a: Any, b: Any) -> Any:
        if widest(type_of(a), type_of(b)) != WHOLE or isinstance(b, ir.Value) or b < 1:
            raise TypeError("// and % need a whole number, and a positive constant")
        lowered = self.where(self.compare("<", a, 0), self.combine("sub", a, b - 1), a)
        return self.builder.sdiv(lowered, WHOLE(int(b)))

    def remainder(self, a: Any, b: Any) -> Any:
        return self.combine("sub", a, self.combine("mul", self.quotient(a, b), b))

    def power(self, a: Any, b: Any) -> Any:
        if not isinstance(b, ir.Value) and b in (1, 2, 3, 4):
            return reduce(lambda x, y: self.combine("mul", x, y), [a] * int(b))
        if type_of(a) == REALS or type_of(b) != REALS:
            return self.function("pow", a, b)
        result = self.exp(self.combine("mul", b, self.function("log", a)))
        return self.where(self.compare("==", b, 0), 1.0, result)

    def function(self, name: str, *values: Any) -> Any:
        """One of LLVM's own mathematical functions."""
        given = self.alike(*values, least=REAL)
        suffix = "f64" if given[0].type == REAL else f"v{LANES}f64"
        return self.external(f"llvm.{name}.{suffix}", given[0].type, *given)

    def exp(self, x: Any) -> Any:
        """LLVM would call the C library for each lane. This series is good to about 3e-16."""
        if type_of(x) != REALS:
            return self.function("exp", x)
        build = self.builder
        x = self.extreme("<", self.extreme(">", x, -746.0), 710.0)
        rounded = self.function("fmuladd", x, 1 / math.log(2), _ROUNDER)
        twos = self.combine("sub", rounded, _ROUNDER)
        for part in _LN2:
            x = self.function("fmuladd", twos, -part, x)
        terms: list[Any] = [1 / math.factorial(order) for order in range(2, 13)]
        step = x
        while len(terms) > 1:  # Estrin's scheme, whose steps need not wait for each other
            pairs = batched(terms, 2, strict=False)
            terms = [self.function("fmuladd", p[1], step, p[0]) if p[1:] else p[0] for p in pairs]
            step = build.fmul(step, step)
        result = self.combine("add", self.function("fmuladd", terms[0], build.fmul(x, x), x), 1)
        # Scale in two halves, so that the result underflows and overflows where it should.
        bits = (build.bitcast(each, WHOLES) for each in self.alike(rounded, _ROUNDER))
        whole = build.add(build.sub(*bits), WHOLES(2 * 1023))
        half = build.lshr(whole, WHOLES(1))
        for exponent in (half, build.sub(whole, half)):
            result = build.fmul(result, build.bitcast(build.shl(exponent, WHOLES(52)), REALS))
        return result

    def external(self, name: str, returns: Any, *values: Any) -> Any:
        module, signature = self.builder.module, ir.FunctionType(returns, [v.type for v in values])
        function = module.globals.get(name) or ir.Function(module, signature, name)
        return self.builder.call(function, values)
