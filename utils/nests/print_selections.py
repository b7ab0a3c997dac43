"""Prints bounds checks, row lengths, and conditions that select among whole flat indices."""
from dataclasses import replace

from .affine import Affine, make_variable
from .print_arrays import NESTED_LAYOUTS, ArrayPrinter
from .print_indices import IndexPrinter
from .program import SIZE_NAMES, BoundsCheck, Header, Layout

# The declarations are those of harness.c.
CHECK_FUNCTIONS = """#ifdef __cplusplus
extern "C" {
#endif
__attribute__((noreturn)) void fail_check(long index);
extern long check_margin, check_margins[];
extern struct RowSpan { const short *begin, *end; } row_spans[][4];
#ifdef __cplusplus
}
#endif
static inline long check_index(long index, long limit) {
  if (index < 0 || index >= limit - check_margin)
    fail_check(index);
  return index;
}
static inline long check_index_in_table(long index, long limit) {
  if (index >= limit - check_margins[index])
    fail_check(index);
  return index;
}"""


def format_checked_subscripts(check: BoundsCheck, subscripts: list[str],
                              extents: tuple[Affine, ...], sizes: IndexPrinter) -> list[str]:
    function = "check_index_in_table" if check.loads_limit else "check_index"
    return [f"{function}({subscript}, {sizes.format_affine(extent, signed=True)})"
            for subscript, extent in zip(subscripts, extents)]


def redirect_upper_bound(header: Header, indices: IndexPrinter) -> IndexPrinter:
    """Prints the size that bounds `header` as the length of the enclosing loop's row."""
    outer = indices.scope[-1] if indices.scope else None
    if (not outer or outer.counter in indices.origins or not indices.is_never_negative(outer.index)
            or header.descending or header.test != "<"):
        return indices
    span = f"row_spans[{outer.counter}]"
    return replace(indices, loads={
        name: f"({indices.types[name].name})({span}[{index}].end - {span}[{index}].begin)"
        for index, name in enumerate(SIZE_NAMES)
        if header.uppers == (make_variable(name),)
        and all(name not in lower.names for lower in header.lowers)})


def has_flat_index(array: ArrayPrinter) -> bool:
    return array.layout not in (*NESTED_LAYOUTS, Layout.OBJECT)


def format_selected_element(array: ArrayPrinter, subscripts: list[str], dimension: int,
                            cases: list[tuple[str, str]]) -> str:
    """Each of `cases` is a condition and the subscript `dimension` under it. The last holds."""
    indices = []
    for condition, subscript in cases:
        element = array.format_element(
            [*subscripts[:dimension], subscript, *subscripts[dimension + 1:]])
        pointer, _, index = element[:-1].partition("[")
        indices.append(f"{condition} ? {index} :" if condition else index)
    return f"{pointer}[{' '.join(indices)}]"
