"""Prints a batch as one file, which is compiled once as the reference and once by Tessera."""
from dataclasses import astuple, dataclass

from .c_types import ALL_TYPES
from .guarantees import get_memory_limit, has_guarded_floating_point
from .memory import compute_placements
from .print_arrays import C_MATRIX, CXX_MATRIX
from .print_kernel import KernelPrinter
from .print_selections import CHECK_FUNCTIONS
from .program import Batch, Layout

PRELUDE = """#ifdef REFERENCE
#define NAME(name) reference_##name
#else
#define NAME(name) tested_##name
#endif
#define KERNEL __attribute__((noinline)) unsigned long
#define INLINE_KERNEL static inline unsigned long
#define ALWAYS_INLINE_KERNEL __attribute__((always_inline)) INLINE_KERNEL
#ifdef __x86_64__
#define FMA_TARGET __attribute__((target("avx2,fma")))
#else
#define FMA_TARGET
#endif
#define ENTRY(name) unsigned long name(const long *sizes, void **arrays, const long *strides, \\
                                       unsigned long hash_seed, void *slots, void *cell)"""


@dataclass(frozen=True)
class Source:
    text: str
    # The line number at which each program starts.
    first_lines: list[int]


def format_initializer(*items: object) -> str:
    return "{" + ", ".join(str(int(item) if isinstance(item, bool) else item)
                           for item in items) + "}"


def format_descriptor(kernel: KernelPrinter, batch: Batch) -> list[str]:
    """The program's `struct Program` for the harness."""
    program = kernel.program
    arrays = [
        format_initializer(ALL_TYPES.index(shape.array.type), shape.written,
                           shape.array.layout is Layout.ROW_POINTERS, shape.array.dominant_diagonal)
        for shape in kernel.shapes.values()]
    cases = [
        format_initializer(
            number, format_initializer(*case.sizes), case.ends_at_guard_page, case.allocation_fails,
            case.positive_inputs, case.slots_alias, f"{case.hash_seed}ul",
            get_memory_limit(batch, program, case),
            format_initializer(*(
                format_initializer(*astuple(placement))
                for placement in compute_placements(kernel.shapes, case, program.cases).values())))
        for number, case in enumerate(program.cases)
        if all(array.can_run(case.values) for array in kernel.arrays.values())]
    properties = format_initializer(not has_guarded_floating_point(kernel.arithmetic),
                                    bool(program.caller and program.caller.has_fma_target),
                                    program.indirection.poison if program.indirection else -1)[1:-1]
    return [f"  {{reference_entry{program.seed}, tested_entry{program.seed}, {properties},",
            f"   {len(arrays)}, {format_initializer(*arrays)},",
            f"   {len(cases)}, {{", *(f"    {case}," for case in cases), "  }},"]


def print_batch(batch: Batch) -> Source:
    kernels = [KernelPrinter(program, batch.cxx) for program in batch.programs]
    lines = [*PRELUDE.splitlines(), *(CXX_MATRIX if batch.cxx else C_MATRIX).splitlines()]
    if any(kernel.uses_errno for kernel in kernels):
        lines.append("#include <errno.h>")
    if any(program.bounds_check or program.loads_row_lengths for program in batch.programs):
        lines += CHECK_FUNCTIONS.splitlines()
    first_lines = []
    for kernel in kernels:
        first_lines.append(len(lines) + 1)
        lines += ["", *kernel.format_kernel()]
    lines += ["", "#ifdef REFERENCE", '#include "harness.h"',
              *(f"ENTRY(tested_entry{program.seed});" for program in batch.programs),
              f"const int program_count = {len(kernels)};",
              "const struct Program programs[] = {",
              *(line for kernel in kernels for line in format_descriptor(kernel, batch)),
              "};", "#endif", ""]
    return Source("\n".join(lines), first_lines)
