"""Keeping Numba's generators from leaking, which would cost 100 bytes or so in every trial.

Numba releases neither a temporary array that a generator yields, nor the generator's arguments.
"""

from typing import Any

from numba.core import cgutils
from numba.core.compiler import CompilerBase, DefaultPassBuilder
from numba.core.compiler_machinery import LoweringPass, register_pass
from numba.core.typed_passes import IRLegalization
from numba.extending import intrinsic


@register_pass(mutates_CFG=False, analysis_only=False)
class _KeepYielded(LoweringPass):
    """Hold a yielded value until the generator resumes, where Numba then deletes it."""

    _name = "pbcm_keep_yielded"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        if generator := state.func_ir.generator_info:
            for point in generator.get_yield_points():
                point.live_vars |= point.weak_live_vars
        return False


class Releasing(CompilerBase):
    """Numba's usual steps, and that one."""

    def define_pipelines(self) -> list[Any]:
        steps = DefaultPassBuilder.define_nopython_pipeline(self.state)
        steps.add_pass_after(_KeepYielded, IRLegalization)
        steps.finalize()
        return [steps]


@intrinsic
def borrowed(_: Any, kind: Any) -> Any:
    """An array or a random generator, without a claim on its memory. The caller has one."""

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        value = cgutils.create_struct_proxy(kind)(context, builder, value=arguments[0])
        value.meminfo = value.meminfo.type(None)
        return value._getvalue()

    return kind(kind), lower
