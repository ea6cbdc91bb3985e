"""Compiling the replay of one block, and running it over blocks and parameter sets."""

import ast
import ctypes
import math
from collections.abc import Mapping
from functools import cache, partial, reduce
from typing import Any

import numba
from llvmlite import binding, ir

from ...distributions.wiener import Wiener, wiener_logpdf
from ...vocabulary.losses import TINY
from ..calls import Call
from ..source import tree_of
from ..stepping import SLACK
from .arithmetic import LANES, REAL, REALS, WHOLE, WHOLES
from .memory import Memory, Series
from .statements import Statements

# Its arguments are those that `replay_groups` passes, as addresses and counts.
_SIGNATURE = ctypes.CFUNCTYPE(ctypes.c_int64, *[ctypes.c_int64] * 8)


class Program:
    """Machine code for one agent. Making one raises if the agent does not fit in lanes."""

    def __init__(self, call: Call, options: tuple[int, ...], stages: Mapping[str, int]) -> None:
        tree, types = call.tree or tree_of(call.function), dict[int, Any]()
        while (block := _Block(call, tree, options, stages, types)).code.widened:
            pass
        binding.initialize_native_target()
        binding.initialize_native_asmprinter()
        machine = binding.Target.from_default_triple().create_target_machine(
            binding.get_host_cpu_name(), binding.get_host_cpu_features().flatten(), jit=True
        )
        module = binding.parse_assembly(str(block.module))
        module.triple, module.data_layout = machine.triple, str(machine.target_data)
        module.verify()
        passes = binding.create_pass_builder(machine, binding.create_pipeline_tuning_options(2))
        passes.getModulePassManager().run(module, passes)
        self.engine = binding.create_mcjit_compiler(module, machine)
        self.engine.finalize_object()
        self.function = _SIGNATURE(self.engine.get_function_address("block"))


class _Block:
    """The instructions that replay one block."""

    def __init__(
        self,
        call: Call,
        tree: ast.FunctionDef,
        options: tuple[int, ...],
        stages: Mapping[str, int],
        types: dict[int, Any],
    ) -> None:
        self.module, self.options = ir.Module(), options
        function = ir.Function(self.module, ir.FunctionType(WHOLE, [WHOLE] * 8), "block")
        entry, body = function.append_basic_block(), function.append_basic_block()
        ir.IRBuilder(entry).branch(body)
        code = self.code = Memory(ir.IRBuilder(body), types)
        values, rows, table, stride, length, self.recorded, self.out, loss = function.args
        self.total = code.combine("mul", length, len(options))
        self.done = code.allocate(0)
        # The likelihood is a running product, kept as a fraction and a power of two.
        self.fraction, self.twos, self.sum = (code.allocate(REALS(x)) for x in (1.0, 0.0, 0.0))

        arguments = dict(call.constants)
        for i, name in enumerate(call.rows):
            arguments[name] = self._read(values, REALS, self._read(rows, WHOLE, i))
        for i, (name, column) in enumerate(call.columns.items()):
            if column.ndim > 1:
                raise TypeError(f"{name} has several numbers in a trial")
            start = code.combine("add", table, code.combine("mul", stride, i))
            kind = REAL if column.dtype.kind == "f" else WHOLE
            arguments[name] = Series(length, partial(self._cell, start, kind, stages.get(name)))
        Statements(code, call.function, self._respond).run(tree, arguments)

        code.fault(code.compare("!=", code.load(self.done), self.total))
        log = code.function("log", code.load(self.fraction))
        log = code.function("fmuladd", code.load(self.twos), math.log(2), log)
        log = code.function("fmuladd", code.load(self.sum), 0.0, log)  # NaN if any term was
        self._write(loss, 0, code.combine("sub", self._read(loss, REALS, 0), log))
        code.finish()

    def _cell(self, start: Any, kind: Any, stage: int | None, trial: Any) -> Any:
        code = self.code
        if stage:
            known = code.combine("add", code.combine("mul", trial, len(self.options)), stage)
            code.fault(code.compare(">", known, code.load(self.done)))
        return self._read(start, kind, trial)

    def _respond(self, yielded: Any) -> None:
        code, done = self.code, self.code.load(self.done)
        at = code.extreme("<", done, self.total)  # both arrays have spare places at the end
        if isinstance(yielded, Wiener):
            self._score(self._density(yielded, done, at), at)
            self._write(self.out, code.combine("add", at, 1), REALS(1.0))
        else:
            self._score(self._probability(yielded, done, at), at)
        code.store(self.done, code.combine("add", done, 1 + isinstance(yielded, Wiener)))

    def _require(self, options: int, place: Any) -> None:
        """That the response in this place has so many options."""
        code = self.code
        listed = code.item(self.options, code.remainder(place, len(self.options)))
        code.fault(code.compare("!=", listed, options))

    def _probability(self, yielded: Any, done: Any, at: Any) -> Any:
        code, p = self.code, self.code.cells(yielded)
        if p.ndim == 0:
            p = code.cells([code.combine("sub", 1, p[()]), p[()]])
        else:
            excess = reduce(partial(code.combine, "add"), p, -1.0)
            code.fault(code.compare(">", code.absolute(excess), SLACK))
        code.fault(code.compare("<", reduce(partial(code.extreme, "<"), p), -SLACK))
        self._require(len(p), done)
        # A choice between vectors would become a branch, which is hard to predict.
        return code.item(code.allocate(p), code.cast(self._read(self.recorded, REAL, at), WHOLE))

    def _density(self, yielded: Wiener, done: Any, at: Any) -> Any:
        code, build, density = self.code, self.code.builder, REALS(None)
        self._require(2, done)
        self._require(0, code.combine("add", done, 1))
        given = [self._read(self.recorded, REAL, code.combine("add", at, i)) for i in (0, 1)]
        parameters = [code.cast(each, REALS) for each in yielded.parameters]
        kind = ir.FunctionType(REAL, [REAL] * 10).as_pointer()
        function = build.inttoptr(WHOLE(_wiener_logpdf().address), kind)
        for lane in map(WHOLE, range(LANES)):
            own = [build.extract_element(each, lane) for each in parameters]
            density = build.insert_element(density, build.call(function, given + own), lane)
        return code.exp(density)

    def _score(self, chance: Any, at: Any) -> None:
        code, build = self.code, self.code.builder
        chance = code.cast(code.extreme(">", chance, TINY), REALS)
        self._write(self.out, at, chance)
        bits = build.bitcast(code.combine("mul", code.load(self.fraction), chance), WHOLES)
        twos = build.sitofp(build.sub(build.lshr(bits, WHOLES(52)), WHOLES(1023)), REALS)
        fraction = build.or_(build.and_(bits, WHOLES(2**52 - 1)), WHOLES(1023 << 52))
        code.store(self.fraction, build.bitcast(fraction, REALS))
        code.store(self.twos, code.combine("add", code.load(self.twos), twos))
        code.store(self.sum, code.combine("add", code.load(self.sum), chance))

    def _read(self, start: Any, kind: Any, index: Any) -> Any:
        return self.code.builder.load(self._place(start, kind, index), align=8)

    def _write(self, start: Any, index: Any, value: Any) -> None:
        self.code.builder.store(value, self._place(start, REALS, index), align=8)

    def _place(self, start: Any, kind: Any, index: Any) -> Any:
        build = self.code.builder
        return build.gep(build.inttoptr(start, kind.as_pointer()), [self.code.cast(index, WHOLE)])


@cache
def _wiener_logpdf() -> Any:
    @numba.cfunc(numba.float64(*[numba.float64] * 10))
    def logpdf(choice, rt, a, b, c, d, e, f, g, h):  # type: ignore[no-untyped-def]
        return wiener_logpdf(choice, rt, (a, b, c, d, e, f, g, h))

    return logpdf
