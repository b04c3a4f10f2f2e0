"""A run of named tuples whose length is data, so that one compile serves any number of samples.

A tuple's length is part of its Numba type. A `Series` instead lays its items out side by side in
an array, as an array of structs, and compiled code indexes that through a `Reference`.
"""

import operator
from collections import namedtuple
from collections.abc import Iterable, Iterator
from typing import Any, Generic, TypeVar

import numpy as np
from numba import typeof, types
from numba.core import cgutils
from numba.extending import intrinsic, overload, typeof_impl

from designopt.core.compiler.jit import kernel
from designopt.core.compiler.reference import Reference
from designopt.model.arrays import Ints

Item = TypeVar("Item")

_NO_MEMORY = np.zeros(0, np.int64)


_Fields = namedtuple("_Fields", ["first", "memory"])  # the first item gives the type of all
_Tuple: Any = _Fields  # only Numba reads a series as this tuple


class Series(_Tuple, Generic[Item]):
    """Python reads it as a sequence of the items, which must all have one Numba type."""

    items: list[Item]  # they own the arrays that `memory` points to

    @classmethod
    def of(cls, items: Iterable[Item]) -> "Series[Item]":
        items = list(items)
        series = cls(items[0], np.zeros(len(items) * _pack(_NO_MEMORY, 0, items[0]), np.int64))
        series.items = items
        for index, item in enumerate(items):
            _pack(series.memory, index, item)
        return series

    def __getitem__(self, index: Any) -> Item:
        return self.items[index]

    def __iter__(self) -> Iterator[Item]:
        return iter(self.items)

    def __len__(self) -> int:
        return len(self.items)


@typeof_impl.register(Series)
def _type_of(series: Series[Any], _: Any) -> Any:
    return types.NamedTuple((typeof(series.first), typeof(series.memory)), _Fields)


def _address(context: Any, builder: Any, array: Any, memory: Any, item: Any, index: Any) -> Any:
    data = context.make_array(array)(context, builder, memory).data
    return builder.gep(builder.bitcast(data, context.get_value_type(item).as_pointer()), [index])


@intrinsic
def _words(_: Any, item: Any) -> Any:
    def generate(context: Any, *_: Any) -> Any:
        size = context.get_abi_sizeof(context.get_value_type(item))
        return context.get_constant(types.intp, size // 8 + 1)

    return types.intp(item), generate


@intrinsic
def _store(_: Any, memory: Any, index: Any, item: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        builder.store(args[2], _address(context, builder, memory, args[0], item, args[1]))

    return types.none(memory, types.intp, item), generate


@kernel
def _pack(memory: Ints, index: int, item: Any) -> int:
    """Copy an item into the memory, if there is any. Returns the words that an item takes."""
    if len(memory):
        _store(memory, index, item)
    return _words(item)


@intrinsic
def _item(_: Any, series: Any, index: Any) -> Any:
    item, array = series.target

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        memory = builder.load(cgutils.gep_inbounds(builder, args[0], 0, 1))
        return _address(context, builder, array, memory, item, args[1])

    return Reference(item)(series, types.intp), generate


@overload(operator.getitem, jit_options={"forceinline": True, "_nrt": False})
def _getitem(series: Any, index: Any) -> Any:
    def getitem(series: Any, index: Any) -> Any:
        return _item(series, index)

    return getitem if isinstance(series, Reference) else None
