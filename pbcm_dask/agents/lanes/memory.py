"""An agent's arrays, with every index checked."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba.core.cgutils import for_range

from .arithmetic import FLAG, FLAGS, LANES, WHOLE, Arithmetic, type_of, widest

MOST_CELLS = 128
MOST_ROWS = 2**20


@dataclass(frozen=True, eq=False)
class Stored:
    """An array or a view of one. Its cells lie at `base + offsets` in allocation `number`."""

    number: int
    pointer: Any
    offsets: np.ndarray
    base: Any = 0
    rows: Any = None
    """The length, where the data decide it. `offsets` then shows two rows."""


class Series(NamedTuple):
    """A column or a range, whose length may be known only when it runs."""

    length: Any
    at: Callable[[Any], Any]


def is_constant(value: Any) -> bool:
    if isinstance(value, Stored | Series | ir.Value):
        return False
    if isinstance(value, list | tuple):
        return all(map(is_constant, value))
    return not (isinstance(value, np.ndarray) and value.dtype == object)


class Memory(Arithmetic):
    """`types` has each allocation's type. If a store must widen one, translate once more."""

    def __init__(self, builder: ir.IRBuilder, types: dict[int, Any]) -> None:
        super().__init__(builder)
        self.types, self.allocations, self.widened = types, 0, False
        self.mask: Any = True
        """Where the statement in hand takes effect."""
        self.loops, self.heap = 0, list[Any]()
        """How deep in loops that statement is, and what must be freed at the end."""
        self.faults = self.allocate(FLAGS(None))

    def allocate(self, value: Any) -> Stored:
        cells = self.cells(value)
        if not 0 < cells.size <= MOST_CELLS:
            raise ValueError(f"an array has {cells.size} cells")
        number, kind = self._next(cells)
        entry = ir.IRBuilder()
        entry.position_at_start(self.builder.function.entry_basic_block)
        pointer = entry.alloca(kind, cells.size)
        stored = Stored(number, pointer, np.arange(cells.size).reshape(cells.shape))
        self.store(stored, cells, masked=False)
        return stored

    def full(self, shape: Any, value: Any) -> Any:
        """As NumPy's. The first length may be one that the data decide."""
        rows, *rest = shape if isinstance(shape, tuple | list) else (shape,)
        row = np.full(rest, self.cells(value), object)
        if is_constant(rows) and rows * row.size <= MOST_CELLS:
            return np.full(shape, row, object)
        if self.loops:
            raise TypeError("it makes a long array in a loop")
        build, (number, kind) = self.builder, self._next(row)
        rows = self.combine(
            "add", self.checked(self.combine("sub", rows, 1), MOST_ROWS // row.size), 1
        )
        size = 8 * LANES
        self.heap.append(
            self.external(
                "malloc", WHOLE, self.combine("mul", build.add(rows, WHOLE(1)), row.size * size)
            )
        )
        aligned = build.and_(build.add(self.heap[-1], WHOLE(size - 1)), WHOLE(-size))
        offsets = np.arange(2 * row.size).reshape(2, *rest)
        stored = Stored(number, build.inttoptr(aligned, kind.as_pointer()), offsets, rows=rows)
        with for_range(build, rows) as step:
            self.store(self.view(stored, step.index), row, masked=False)
        return stored

    def _next(self, cells: np.ndarray) -> tuple[int, Any]:
        number = self.allocations = self.allocations + 1
        self.types[number] = widest(self.types.get(number, FLAG), *map(type_of, cells.flat))
        return number, self.types[number]

    def store(self, stored: Stored, value: Any, masked: bool = True) -> None:
        cells = np.broadcast_to(self.cells(value), stored.offsets.shape)
        for offset, cell in zip(stored.offsets.flat, cells.flat, strict=True):
            address = self._address(stored, offset)
            if masked and self.mask is not True:
                cell = self.where(self.mask, cell, self.builder.load(address))
            kind = address.type.pointee
            if (needed := widest(kind, type_of(cell))) == kind:
                self.builder.store(self.cast(cell, kind), address)
            else:
                self.types[stored.number] = widest(needed, self.types[stored.number])
                self.widened = True

    def load(self, value: Any) -> Any:
        """The present contents: a number, or a NumPy array of LLVM's numbers."""
        if isinstance(value, Stored):
            read = np.frompyfunc(lambda at: self.builder.load(self._address(value, at)), 1, 1)
            return read(value.offsets)
        if isinstance(value, Series):
            raise TypeError("it works on a whole column")
        if isinstance(value, list | tuple):
            return np.array([self.load(each) for each in value], object)
        return value

    def cells(self, value: Any) -> np.ndarray:
        return np.asarray(self.load(value), object)

    def are_flags(self, value: Any) -> bool:
        """Whether this is an array of truth values."""
        is_array = isinstance(value, Stored | np.ndarray)
        return is_array and type_of(self.cells(value).flat[0]) in (FLAG, FLAGS)

    def each(self, operation: Callable[..., Any], *values: Any) -> Any:
        """Apply an operation cell by cell, with NumPy's broadcasting."""
        return np.frompyfunc(operation, len(values), 1)(*map(self.cells, values))

    def series(self, value: Any) -> Series:
        if isinstance(value, Series):
            return value
        length = len(value.offsets if isinstance(value, Stored) else value)
        if isinstance(value, Stored) and value.rows is not None:
            length = value.rows
        return Series(length, lambda index: self.item(value, index))

    def item(self, value: Any, index: Any) -> Any:
        """`value[index]`: a number, a view, or with an array of indices a copy."""
        if isinstance(value, Series):
            return value.at(self.checked(index, value.length))
        if is_constant(index) and not isinstance(value, Stored):
            return value[index]
        if isinstance(index, list | np.ndarray | Stored):
            array = self.allocate(value)
            return self.load([self.view(array, each) for each in self.cells(index)])
        view = self.view(value if isinstance(value, Stored) else self.allocate(value), index)
        return view if view.offsets.ndim else self.load(view)

    def view(self, stored: Stored, index: Any) -> Stored:
        parts, base = list(index) if isinstance(index, tuple) else [index], stored.base
        for axis, part in enumerate(parts):
            if not isinstance(part, slice):
                line = np.moveaxis(stored.offsets, axis, 0)
                step = int(line[1].flat[0] - line[0].flat[0]) if len(line) > 1 else 0
                length = len(line) if axis or stored.rows is None else stored.rows
                moved = self.combine("mul", self.checked(part, length), step)
                parts[axis], base = 0, self.combine("add", base, moved)
        if stored.rows is not None and isinstance(parts[0], slice):
            raise TypeError("it works on the whole of a long array")
        return Stored(stored.number, stored.pointer, np.asarray(stored.offsets[*parts]), base)

    def checked(self, index: Any, length: Any) -> Any:
        """An index that is safe to use. One out of range is a fault, and becomes 0."""
        if not isinstance(index, int | np.integer | ir.Value) or type_of(index) != WHOLE:
            raise TypeError("an index is not one whole number, or depends on a parameter")
        index = self.where(self.compare("<", index, 0), self.combine("add", index, length), index)
        outside = self.builder.icmp_unsigned(">=", index, self.cast(length, WHOLE))
        self.fault(outside)
        return self.where(outside, 0, index)

    def fault(self, condition: Any) -> None:
        """Note a breach of the rules. Python will replay the session, and say what it was."""
        found = self.logical("and_", self.mask, condition)
        self.store(self.faults, self.bitwise("or_", self.load(self.faults), found), masked=False)

    def finish(self) -> None:
        """Return the faults, one bit for each lane."""
        for address in self.heap:
            self.external("free", ir.VoidType(), address)
        bits = self.builder.bitcast(self.load(self.faults), ir.IntType(LANES))
        self.builder.ret(self.builder.zext(bits, WHOLE))

    def _address(self, stored: Stored, offset: int) -> Any:
        if stored.rows is not None:
            raise TypeError("it works on the whole of a long array")
        return self.builder.gep(stored.pointer, [self.combine("add", stored.base, offset)])
