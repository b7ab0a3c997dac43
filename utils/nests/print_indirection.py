"""Prints a program's Indirection: the store to `slots`, and the loads from `source`."""
from dataclasses import dataclass, replace

from .affine import ZERO, Affine
from .print_arrays import ArrayPrinter
from .print_indices import IndexPrinter
from .program import SIZE_NAMES, Element, Indirection, Layout, LoadKind, Loop, Program, Subscript
from .tree import find_nodes

# FirstSlot and SlotEnd of harness.h.
SLOT_INDICES = range(-64, 4096)
DIVISOR = 2
ENTRY_SIZES = {name: f"sizes[{index}]" for index, name in enumerate(SIZE_NAMES)}


@dataclass(frozen=True)
class IndirectionPrinter:
    load_kind: LoadKind
    name: str
    loop: Loop
    arrays: dict[str, ArrayPrinter]
    sizes: IndexPrinter

    def format_type(self, sizes: IndexPrinter) -> str:
        """The type of a slot. `sizes` prints the extents of a variable-length array."""
        match self.load_kind:
            case LoadKind.POINTER:
                array = replace(self.arrays[self.name], sizes=sizes)
                return f"__typeof__({array.format_declarator('')})"
            case LoadKind.ROW_POINTERS:
                return f"__typeof__({self.arrays[self.name].element_type} *)"
            case LoadKind.DIVISOR:
                return "int"
        return sizes.types[self.name].name

    def format_parameters(self) -> list[str]:
        type = self.format_type(self.sizes)
        return [f"{type} *slots", f"const {type} *source"]

    def format_arguments(self) -> list[str]:
        """In terms of the entry point's parameters."""
        sizes, header = replace(self.sizes, loads=ENTRY_SIZES), self.loop.header
        type = self.format_type(sizes)
        slots, cell = f"({type} *)slots", f"({type} *)cell"
        if self.load_kind in (LoadKind.POINTER, LoadKind.ROW_POINTERS):
            value = f"arrays[{list(self.arrays).index(self.name)}]"
        else:
            value = ENTRY_SIZES[self.name] if self.load_kind is LoadKind.SIZE else str(DIVISOR)
        if self.load_kind is LoadKind.ROW_POINTERS:
            return [slots, f"cell ? ({type} *){value} : {slots}"]
        first = (sizes.format_bound("<", [upper - 1 for upper in header.uppers])
                 if header.descending else sizes.format_bound(">", list(header.lowers)))
        return [slots, f"cell ? (*{cell} = ({type}){value}, {cell}) : {slots} + ({first})"]

    def format_store(self, indices: IndexPrinter) -> str:
        counter = indices.format_affine(self.loop.header.index)
        value = {LoadKind.SIZE: self.name, LoadKind.POINTER: self.name,
                 LoadKind.ROW_POINTERS: f"{self.name}[{counter}]"}.get(self.load_kind, str(DIVISOR))
        return f"slots[{counter}] = {value};"

    def format_division(self, integer: str) -> str:
        return f"({integer} / *source)" if self.load_kind is LoadKind.DIVISOR else integer

    def redirect_sizes(self, indices: IndexPrinter) -> IndexPrinter:
        loads = {LoadKind.SIZE: "(*source)",
                 LoadKind.SIZE_DIVISOR: f"({DIVISOR} * {self.name} / *source)"}
        if self.load_kind not in loads:
            return indices
        return replace(indices, loads={self.name: loads[self.load_kind]})

    def is_row_stored(self, row: Subscript, indices: IndexPrinter) -> bool:
        """Whether this iteration or an earlier one stored the pointer to `row`."""
        header = self.loop.header
        return row == header.index or (
            isinstance(row, Affine) and header.lowers == (ZERO,) and header.step == 1
            and not header.descending and indices.is_never_negative(header.index - row))

    def redirect_array(self, array: ArrayPrinter, element: Element,
                       indices: IndexPrinter) -> ArrayPrinter:
        if array.name == self.name and self.load_kind is LoadKind.POINTER:
            return replace(array, base="(*source)")
        if array.name == self.name and self.is_row_stored(element.subscripts[0], indices):
            return replace(array, base="source")
        return replace(array, sizes=self.redirect_sizes(array.sizes))


def can_load(indirection: Indirection, loop: Loop, program: Program,
             arrays: dict[str, ArrayPrinter]) -> bool:
    header = loop.header
    if any(bound.evaluate(case.values) + offset not in SLOT_INDICES for offset in (-1, 0)
           for bound in header.lowers + header.uppers for case in program.cases):
        return False
    if indirection.load_kind not in (LoadKind.POINTER, LoadKind.ROW_POINTERS):
        return True
    array = arrays.get(indirection.name)
    # A pointer from the separate cell is not based on a restrict parameter.
    if not array or program.restrict:
        return False
    if indirection.load_kind is LoadKind.POINTER:
        return array.layout is not Layout.OBJECT
    # An access to that row makes the table long enough for the counter.
    return (array.layout is Layout.ROW_POINTERS and array.shape.shifts[0] == ZERO
            and any(element.array.name == array.name and element.subscripts[0] == header.index
                    for element in find_nodes(loop.body, Element)))


def create_indirection_printer(program: Program, arrays: dict[str, ArrayPrinter],
                               sizes: IndexPrinter) -> IndirectionPrinter | None:
    """None if the program has no indirection, or one that would be undefined in this tree."""
    indirection = program.indirection
    loop = next((loop for loop in program.body if isinstance(loop, Loop)), None)
    if not (indirection and loop and can_load(indirection, loop, program, arrays)):
        return None
    return IndirectionPrinter(indirection.load_kind, indirection.name, loop, arrays, sizes)
