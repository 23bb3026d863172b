"""Turn kernels into less LLVM IR than Numba would, since a first run's time is in proportion to it.

Numba copies an array's seven fields to the stack to read one element, and takes a struct apart into
hundreds of arguments for each call. LLVM removes all that again, so the machine code is the same.
"""

import operator
from collections import Counter
from types import SimpleNamespace
from typing import Any

from numba.core import cgutils, ir, lowering, types
from numba.core.compiler_machinery import register_pass
from numba.core.datamodel import ArgPacker
from numba.core.typed_passes import BaseNativeLowering

_EXTREMES = {min: operator.lt, max: operator.gt}


class _Whole:
    """The part of a data model that says how to pass a value: in one piece."""

    def __init__(self, model: Any) -> None:
        self.get_argument_type = model.get_value_type
        self.as_argument = self.from_argument = lambda builder, value: value


def passing_structs_whole(context: Any) -> Any:
    """Numba's own functions take no named tuples, so they can still be called."""
    models = context.data_model_manager

    def model_of(kind: Any) -> Any:
        model = models.lookup(kind)
        return _Whole(model) if isinstance(kind, types.BaseNamedTuple) else model

    return context.subtarget(
        get_arg_packer=lambda kinds: ArgPacker(SimpleNamespace(lookup=model_of), kinds)
    )


def is_extreme(function: Any, arguments: Any) -> bool:
    """Numba would compile a function of its own for the `min` or `max` of each kind of number."""
    return (
        getattr(function, "typing_key", None) in _EXTREMES
        and len(arguments) > 1
        and all(isinstance(kind, types.Number) for kind in arguments)
    )


def array_fields(context: Any, builder: Any, kind: Any, array: Any) -> Any:
    """Return what `cgutils.get_item_pointer` reads of an array."""
    position = context.data_model_manager.lookup(kind).get_field_position
    names = "data", "shape", "strides"
    return SimpleNamespace(**{name: builder.extract_value(array, position(name)) for name in names})


class _Lower(lowering.Lower):
    def _find_singly_assigned_variable(self) -> None:
        """Keep out of memory every variable whose one assignment comes before all its uses."""
        dominators = self.func_ir.variable_lifetime.cfg.dominators()
        assignments: Counter[str] = Counter()
        assigned_in, needs_memory = {}, set()
        for label, block in sorted(self.blocks.items()):  # the order in which they are lowered
            for statement in block.body:
                target = statement.target if isinstance(statement, ir.Assign) else None
                for variable in statement.list_vars():
                    name = variable.name
                    if variable is target:
                        assignments[name] += 1
                        assigned_in[name] = label
                    elif assigned_in.get(name) not in dominators.get(label, ()):
                        needs_memory.add(name)
        once = {name for name, count in assignments.items() if count == 1}
        self._singly_assigned_vars = once - needs_memory
        self._blk_local_varmap: dict[str, Any] = {}

    def lower_call(self, resty: Any, expr: Any) -> Any:
        function, signature = self.typeof(expr.func.name), self.fndesc.calltypes[expr]
        if not is_extreme(function, signature.args):
            return super().lower_call(resty, expr)
        kind, order = signature.return_type, _EXTREMES[function.typing_key]
        beats = self.context.get_function(order, types.boolean(kind, kind))
        best, *others = self.fold_call_args(function, signature, expr.args, expr.vararg, expr.kws)
        for other in others:
            best = self.builder.select(beats(self.builder, (other, best)), other, best)
        return self.context.cast(self.builder, best, kind, resty)

    def lower_binop(self, resty: Any, expr: Any, op: Any) -> Any:
        if op is operator.pow:  # Numba has a form of its own for a constant exponent
            return super().lower_binop(resty, expr, op)
        signature = self.fndesc.calltypes[expr]
        operands = [self._cast_var(*pair) for pair in zip((expr.lhs, expr.rhs), signature.args)]
        result = self.context.get_function(op, signature)(self.builder, operands)
        return self.context.cast(self.builder, result, signature.return_type, resty)

    def lower_getitem(self, resty: Any, expr: Any, value: Any, index: Any, signature: Any) -> Any:
        address = self._address(value, index)
        if address is None:
            return super().lower_getitem(resty, expr, value, index, signature)
        dtype = self.typeof(value.name).dtype
        element = self.context.unpack_value(self.builder, dtype, address)
        return self.context.cast(self.builder, element, dtype, resty)

    def lower_setitem(self, target: Any, index: Any, value: Any, signature: Any) -> Any:
        address = self._address(target, index)
        if address is None:
            return super().lower_setitem(target, index, value, signature)
        dtype = self.typeof(target.name).dtype
        self.context.pack_value(self.builder, dtype, self._cast_var(value, dtype), address)

    def _address(self, array: Any, index: Any) -> Any:
        """Point at one element of an array. Return None for any other kind of subscript."""
        context, builder = self.context, self.builder
        kind, index_kind = self.typeof(array.name), self.typeof(index.name)
        is_tuple = isinstance(index_kind, types.BaseTuple)
        kinds = list(index_kind) if is_tuple else [index_kind]
        if not (
            isinstance(kind, types.Array)
            and kind.aligned
            and len(kinds) == kind.ndim
            and all(isinstance(each, types.Integer) for each in kinds)
        ):
            return None
        fields = array_fields(context, builder, kind, self.loadvar(array.name))
        indices = self.loadvar(index.name)
        places = []
        for axis, each in enumerate(kinds):
            place = builder.extract_value(indices, axis) if is_tuple else indices
            place = context.cast(builder, place, each, types.intp)
            if each.signed:
                wrapped = builder.add(place, builder.extract_value(fields.shape, axis))
                place = builder.select(cgutils.is_neg_int(builder, place), wrapped, place)
            places.append(place)
        checks = context.enable_boundscheck
        return cgutils.get_item_pointer(context, builder, kind, fields, places, boundscheck=checks)


@register_pass(mutates_CFG=True, analysis_only=False)
class LeanLowering(BaseNativeLowering):
    _name = "linkwood_lowering"
    lowering_class = _Lower
