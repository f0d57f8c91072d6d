"""A numba type for sixteen single-precision numbers that are worked on at once.

With it the kernel reads like scalar formulas and runs as vector instructions. The order of every sum is
fixed, so freshly compiled and cached code give the same bits. LLVM splits the vectors where a processor's
registers are narrower.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.errors import TypingError
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 16
_FLOATS, _INTEGERS = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(ir.IntType(32), LANES)
_MANTISSA_BITS, _EXPONENT_BIAS = _INTEGERS([23] * LANES), _INTEGERS([127] * LANES)


class _Lanes(types.Type):
    pass


@register_model(_Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _FLOATS)


_LANES = _Lanes("lanes")


def _lowered(build: Callable[..., Any]) -> Callable[..., Any]:
    """Code generation by `build(builder, *vectors)`, with each plain number repeated in every lane."""

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vectors = []
        for kind, value in zip(signature.args, arguments, strict=True):
            if kind != _LANES:
                number = context.cast(builder, value, kind, types.float32)
                first = builder.insert_element(_FLOATS(None), number, ir.IntType(32)(0))
                value = builder.shuffle_vector(first, first, _INTEGERS([0] * LANES))
            vectors.append(value)
        return build(builder, *vectors)

    return lower


def _arithmetic(instruction: str, *operators: Any) -> None:
    lower = _lowered(lambda builder, a, b: getattr(builder, instruction)(a, b, flags=["contract"]))
    for function in operators:
        type_callable(function)(lambda context: lambda a, b: _LANES if _LANES in (a, b) else None)
        for kinds in ((_Lanes, _Lanes), (_Lanes, types.Number), (types.Number, _Lanes)):
            lower_builtin(function, *kinds)(lower)


_arithmetic("fadd", operator.add, operator.iadd)
_arithmetic("fsub", operator.sub, operator.isub)
_arithmetic("fmul", operator.mul, operator.imul)
_arithmetic("fdiv", operator.truediv)


def _unary(build: Callable[..., Any], result: Any = _LANES) -> Any:
    def typed(context: Any, x: Any) -> Any:
        return result(x), _lowered(build)

    return intrinsic(typed)


def _from_llvm(name: str) -> Any:
    def build(builder: Any, x: Any) -> Any:
        kind = ir.FunctionType(_FLOATS, [_FLOATS])
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"{name}.v{LANES}f32"), [x])

    return _unary(build)


def _total(builder: Any, x: Any) -> Any:
    for half in [LANES >> k for k in range(1, LANES.bit_length())]:
        x = builder.fadd(x, builder.shuffle_vector(x, x, _INTEGERS([k ^ half for k in range(LANES)])))
    return builder.fpext(builder.extract_element(x, ir.IntType(32)(0)), ir.DoubleType())


def _two_to(builder: Any, whole: Any) -> Any:
    biased = builder.add(builder.fptosi(whole, _INTEGERS), _EXPONENT_BIAS)
    return builder.bitcast(builder.shl(biased, _MANTISSA_BITS), _FLOATS)


def _exponent(builder: Any, x: Any) -> Any:
    biased = builder.lshr(builder.bitcast(x, _INTEGERS), _MANTISSA_BITS)
    return builder.sitofp(builder.sub(biased, _EXPONENT_BIAS), _FLOATS)


sqrt, floor, magnitude = (_from_llvm(name) for name in ("llvm.sqrt", "llvm.floor", "llvm.fabs"))
spread = _unary(lambda builder, x: x)  # a number in every lane
total = _unary(_total, types.float64)  # the sum over the lanes
two_to = _unary(_two_to)  # 2 to the power of a whole number from −126 to 127
exponent = _unary(_exponent)  # floor(log₂ x), for a positive x


def _where_positive(context: Any, x: Any, then: Any, otherwise: Any) -> Any:
    def build(builder: Any, x: Any, then: Any, otherwise: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", x, _FLOATS(None)), then, otherwise)

    return _LANES(x, then, otherwise), _lowered(build)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    (kind, index_kind), (array, index) = signature.args[:2], arguments[:2]
    if isinstance(index_kind, types.Tuple | types.UniTuple):
        parts = list(zip(cgutils.unpack_tuple(builder, index), index_kind.types, strict=True))
    else:
        parts = [(index, index_kind)]
    if (kind.dtype, kind.layout, kind.ndim) != (types.float32, "C", len(parts) + 1):
        raise TypingError(f"lanes are the last axis of a contiguous array in single precision, not of {kind}")
    indices = [context.cast(builder, value, own, types.intp) for value, own in parts]
    indices.append(context.get_constant(types.intp, 0))
    array = context.make_array(kind)(context, builder, array)
    return builder.bitcast(
        cgutils.get_item_pointer(context, builder, kind, array, indices), _FLOATS.as_pointer()
    )


def _load(context: Any, array: Any, index: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4, typ=_FLOATS)

    return _LANES(array, index), lower


def _store(context: Any, array: Any, index: Any, value: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)
        return context.get_dummy_value()

    return types.none(array, index, _LANES), lower


where_positive: Any = intrinsic(_where_positive)  # (x, then, otherwise), lane by lane
load: Any = intrinsic(_load)  # array[index], whose last axis is the lanes
store: Any = intrinsic(_store)  # array[index] = value
