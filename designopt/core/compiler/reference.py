"""Pass named tuples of arrays by reference.

Numba copies every field of a tuple at every call, which for the search's state is hundreds of
words. `by_reference(state)` gives one pointer with the same attributes, so calls are cheap
without inlining everything, and compiling is quick.
"""

from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    infer_getattr,
    intrinsic,
    lower_getattr_generic,
    models,
    register_model,
)


def record(**fields: type) -> Any:
    """Zeroed scalars that Python and compiled code can both change, as attributes."""
    layout = np.dtype((np.record, np.dtype(list(fields.items()), align=True)))
    return np.zeros(1, layout)[0]


class Reference(types.Type):
    def __init__(self, target: Any) -> None:
        self.target = target
        super().__init__(name=f"Reference({getattr(target, 'instance_class', tuple).__name__})")

    @property
    def key(self) -> Any:
        return self.target


@register_model(Reference)
class _Pointer(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Reference) -> None:
        super().__init__(manager, kind, manager.lookup(kind.target).get_value_type().as_pointer())


@intrinsic
def by_reference(_: Any, state: Any) -> Any:
    """A reference to a tuple, valid until the calling function returns."""
    return Reference(state)(state), lambda _, builder, __, args: cgutils.alloca_once_value(
        builder, args[0]
    )


def _field(reference: Reference, name: str) -> tuple[int, Any]:
    index = reference.target.fields.index(name)
    kind = reference.target[index]
    return index, Reference(kind) if isinstance(kind, types.BaseTuple) else kind


@infer_getattr
class _Fields(AttributeTemplate):
    key = Reference

    def generic_resolve(self, reference: Reference, name: str) -> Any:
        return _field(reference, name)[1]


@lower_getattr_generic(Reference)
def _load_field(_: Any, builder: Any, reference: Reference, pointer: Any, name: str) -> Any:
    index, kind = _field(reference, name)
    address = cgutils.gep_inbounds(builder, pointer, 0, index)
    return address if isinstance(kind, Reference) else builder.load(address)
