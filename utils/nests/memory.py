"""Computes each array's shape from its subscripts, and its placement in each case."""
from dataclasses import dataclass
from math import prod

from .affine import Affine, compute_envelope, make_constant
from .program import Array, Block, Case, BoundarySubscript, Layout, Subscript, ModuloSubscript
from .ranges import can_fold, compute_upper_bound, compute_lower_bound
from .tree import Scope, walk_accesses, find_written_arrays


@dataclass(frozen=True)
class Shape:
    array: Array
    written: bool
    # Added to each subscript, so that none is negative.
    shifts: tuple[Affine, ...]
    extents: tuple[Affine, ...]

    @property
    def row_length(self) -> Affine:
        last = self.extents[-1]
        return Affine(last.terms) if self.array.layout is Layout.SHORT_ROWS else last


@dataclass(frozen=True)
class Placement:
    """In elements. harness.h describes the fields."""
    rows: int
    columns: int
    stride: int
    region: int
    offset: int = 0

    @property
    def count(self) -> int:
        return (self.rows - 1) * self.stride + self.columns if self.rows else 0


def list_subscript_bounds(subscript: Subscript, scope: Scope) -> list[Affine]:
    """Returns functions whose minimum and maximum bound `subscript`."""
    if isinstance(subscript, ModuloSubscript):
        return [subscript.offset, subscript.offset + subscript.modulus - 1]
    if not isinstance(subscript, BoundarySubscript):
        return [subscript]
    if not can_fold(subscript, scope):
        return [subscript.value]
    return [make_constant(0), subscript.size - 1, *subscript.get_boundary_values()]


def find_shapes(body: Block) -> dict[str, Shape]:
    spans: dict[Array, list[list[tuple[Affine, Affine]]]] = {}
    for element, scope in walk_accesses(body):
        dimensions = spans.setdefault(element.array, [[] for _ in element.subscripts])
        for dimension, subscript in zip(dimensions, element.subscripts):
            dimension += [(compute_lower_bound(function,
                                               scope), compute_upper_bound(function, scope))
                          for function in list_subscript_bounds(subscript, scope)]
    written = find_written_arrays(body)
    shapes = {}
    for array in sorted(spans, key=lambda array: array.name):
        shifts = tuple(
            compute_envelope(low * -1 for low, _ in dimension) for dimension in spans[array])
        extents = tuple(compute_envelope(high + shift + 1 for _, high in dimension)
                        for dimension, shift in zip(spans[array], shifts))
        shapes[array.name] = Shape(array, array.name in written, shifts, extents)
    return shapes


def compute_fixed_extents(shape: Shape, cases: tuple[Case, ...]) -> list[int]:
    """All but the outermost extent of a fixed array: enough for every case."""
    return [max(1, *(extent.evaluate(case.values) for case in cases))
            for extent in shape.extents[1:]]


def compute_placement(shape: Shape, region: int, case: Case, cases: tuple[Case, ...]) -> Placement:
    values = case.values
    extents = [extent.evaluate(values) for extent in shape.extents]
    stride = shape.row_length.evaluate(values)
    if shape.array.layout is Layout.FIXED:
        extents[1:] = compute_fixed_extents(shape, cases)
        stride = extents[-1]
    elif shape.array.layout in (Layout.LEADING_DIMENSION, Layout.OBJECT, Layout.ROW_POINTERS):
        stride = max(0, stride + case.row_padding)
    return Placement(prod(extents[:-1]), extents[-1], stride, region)


def compute_placements(shapes: dict[str, Shape], case: Case,
                       cases: tuple[Case, ...]) -> dict[str, Placement]:
    placements = {
        name: compute_placement(shape, region, case, cases)
        for region, (name, shape) in enumerate(shapes.items())}
    overlap = case.overlap
    if overlap and may_overlap(shapes.get(overlap.base), shapes.get(overlap.alias)):
        base, alias = placements[overlap.base], placements[overlap.alias]
        offset = max(0, base.count - overlap.offset) if overlap.from_end else overlap.offset
        placements[overlap.alias] = Placement(alias.rows, alias.columns, alias.stride, base.region,
                                              offset)
    return placements


def may_overlap(base: Shape | None, alias: Shape | None) -> bool:
    """Strict aliasing needs one type, and arithmetic.py needs to see every signed store."""
    return (base is not None and alias is not None and base.array.type == alias.array.type
            and not base.array.type.can_overflow)
