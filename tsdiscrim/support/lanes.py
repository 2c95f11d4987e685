"""Vectors of 32 or of 8 single-precision floats, which kernels compute with as with numbers.

Left to itself, LLVM vectorises innermost loops only, tests for overlapping arrays before each, and
avoids a processor's widest registers. Lanes map to whichever registers there are. They take
``+``, ``-``, ``*`` and ``>``, with lanes on the left and lanes or a number on the right.

Each function here is defined in NumPy, which is what runs when the compiler is off. Its compiled
form follows, and checks no bounds: arrays must be padded to whole lanes.
"""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

WIDTH, SHORT_WIDTH = 32, 8


def repeat(value: float | np.float32) -> np.ndarray:
    """Return lanes that all hold one number."""
    return np.full(WIDTH, value, np.float32)


def load(array: np.ndarray, start: int | np.integer) -> np.ndarray:
    """Read lanes from a contiguous float32 array."""
    return array[start : start + WIDTH].copy()


def load_short(array: np.ndarray, start: int | np.integer) -> np.ndarray:
    """Read short lanes from a contiguous float32 array."""
    return array[start : start + SHORT_WIDTH].copy()


def store(array: np.ndarray, start: int | np.integer, lanes: np.ndarray) -> None:
    """Write lanes to a contiguous float32 array, or lanes of whole numbers to an int32 array."""
    array[start : start + len(lanes)] = lanes


def where(condition: np.ndarray, chosen: np.ndarray, otherwise: np.ndarray) -> np.ndarray:
    """Choose lane by lane."""
    return np.where(condition, chosen, otherwise)


def total(lanes: np.ndarray) -> np.float32:
    """Add the lanes up."""
    return lanes.sum()


def as_bits(condition: np.ndarray) -> int:
    """Return the number whose bit i is set where lane i holds."""
    return sum(1 << lane for lane in np.flatnonzero(condition).tolist())


def lowest_bit(bits: int) -> int:
    """Return the place of the lowest bit that is set."""
    return (bits & -bits).bit_length() - 1


class _Vector(types.Type):
    def __init__(self, element: types.Type, width: int) -> None:
        self.element, self.width = element, width
        super().__init__(f"Lanes({element}, {width})")


@register_model(_Vector)
class _InRegisters(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: _Vector) -> None:
        element = manager.lookup(vector.element).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.width))


_LANES = _Vector(types.float32, WIDTH)
_SHORT_LANES = _Vector(types.float32, SHORT_WIDTH)
_CONDITION = _Vector(types.boolean, WIDTH)
_FLOAT, _INTEGER = ir.FloatType(), ir.IntType(32)
_FLOATS = ir.VectorType(_FLOAT, WIDTH)


def _define(function: Any, signature: Any, emit: Callable[..., Any]) -> None:
    """Compile calls of one signature to ``emit(builder, *arguments)``. Arrays come as pointers."""

    def make_typer(context: Any) -> Callable[..., Any]:
        def typer(first: Any, second: Any = None, third: Any = None) -> Any:
            given = [kind for kind in (first, second, third) if kind is not None]
            return context.resolve_overload(function, [signature], given, {})

        return typer

    def lower(context: Any, builder: ir.IRBuilder, _: Any, values: Any) -> Any:
        arguments = (
            context.make_array(kind)(context, builder, value).data
            if isinstance(kind, types.Array)
            else value
            for kind, value in zip(signature.args, values, strict=True)
        )
        return emit(builder, *arguments)

    type_callable(function)(make_typer)
    lower_builtin(function, *signature.args)(lower)


def _repeat(width: int, builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
    if isinstance(value.type, ir.VectorType):
        return value
    first = builder.insert_element(ir.VectorType(_FLOAT, width)(ir.Undefined), value, _INTEGER(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INTEGER, width)(None))


def _load(width: int, builder: ir.IRBuilder, data: ir.Value, start: ir.Value) -> ir.Value:
    pointer = ir.VectorType(_FLOAT, width).as_pointer()
    return builder.load(builder.bitcast(builder.gep(data, [start]), pointer), align=4)


def _store(builder: ir.IRBuilder, data: ir.Value, start: ir.Value, lanes: ir.Value) -> None:
    address = builder.bitcast(builder.gep(data, [start]), lanes.type.as_pointer())
    builder.store(lanes, address, align=4)


def _store_whole(builder: ir.IRBuilder, data: ir.Value, start: ir.Value, lanes: ir.Value) -> None:
    _store(builder, data, start, builder.fptosi(lanes, ir.VectorType(_INTEGER, WIDTH)))


def _total(builder: ir.IRBuilder, lanes: ir.Value) -> ir.Value:
    kind = ir.FunctionType(_FLOAT, [_FLOAT, _FLOATS])
    name = f"llvm.vector.reduce.fadd.v{WIDTH}f32"
    reduce = cgutils.get_or_insert_function(builder.module, kind, name)
    return builder.call(reduce, [_FLOAT(-0.0), lanes], fastmath=["reassoc"])


def _as_bits(builder: ir.IRBuilder, condition: ir.Value) -> ir.Value:
    return builder.zext(builder.bitcast(condition, ir.IntType(WIDTH)), ir.IntType(64))


def _lowest_bit(builder: ir.IRBuilder, bits: ir.Value) -> ir.Value:
    return builder.cttz(bits, ir.IntType(1)(0))


def _operate(instruction: Any, builder: ir.IRBuilder, left: ir.Value, right: ir.Value) -> ir.Value:
    return instruction(builder, left, _repeat(left.type.count, builder, right))


def _exceeds(builder: ir.IRBuilder, left: ir.Value, right: ir.Value) -> ir.Value:
    return builder.fcmp_ordered(">", left, right)


_READABLE = types.float32[::1].copy(readonly=True)
_define(repeat, _LANES(types.float32), partial(_repeat, WIDTH))
_define(store, types.void(types.int32[::1], types.intp, _LANES), _store_whole)
_define(where, _LANES(_CONDITION, _LANES, _LANES), ir.IRBuilder.select)
_define(as_bits, types.int64(_CONDITION), _as_bits)
_define(lowest_bit, types.int64(types.int64), _lowest_bit)
_define(total, types.float32(_LANES), _total)
_define(operator.gt, _CONDITION(_LANES, _LANES), partial(_operate, _exceeds))
_define(operator.gt, _CONDITION(_LANES, types.float32), partial(_operate, _exceeds))
for _lanes, _loader in ((_LANES, load), (_SHORT_LANES, load_short)):
    _define(_loader, _lanes(_READABLE, types.intp), partial(_load, _lanes.width))
    _define(store, types.void(types.float32[::1], types.intp, _lanes), _store)
    for _function, _instruction in (
        (operator.add, ir.IRBuilder.fadd),
        (operator.iadd, ir.IRBuilder.fadd),
        (operator.sub, ir.IRBuilder.fsub),
        (operator.mul, ir.IRBuilder.fmul),
    ):
        for _right in (_lanes, types.float32):
            _define(_function, _lanes(_lanes, _right), partial(_operate, _instruction))
