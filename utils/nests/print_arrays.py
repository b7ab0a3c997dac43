"""Prints the parameters and the elements of arrays, in each layout."""
from dataclasses import dataclass

from .memory import Shape, compute_fixed_extents
from .print_indices import IndexPrinter, parenthesize
from .program import Layout, Program

CXX_MATRIX = """template <typename T> struct Matrix {
  T *data;
  long stride;
  T &operator()(long row, long column) const { return data[row * stride + column]; }
};"""
C_MATRIX = "#define MATRIX(T, name) typedef struct { T *data; long stride; } name"
NESTED_LAYOUTS = (Layout.VARIABLE_LENGTH, Layout.FIXED, Layout.ROW_POINTERS)


@dataclass(frozen=True)
class ArrayPrinter:
    shape: Shape
    program: Program
    cxx: bool
    sizes: IndexPrinter
    # Replaces the array's name in its elements.
    base: str = ""

    @property
    def name(self) -> str:
        return self.shape.array.name

    @property
    def layout(self) -> Layout:
        return self.shape.array.layout

    @property
    def element_type(self) -> str:
        return ("" if self.shape.written else "const ") + self.shape.array.type.name

    @property
    def object_type(self) -> str:
        return (f"Matrix<{self.element_type}>" if self.cxx
                else f"Matrix{self.program.seed}{self.name}")

    @property
    def packed_name(self) -> str:
        return f"{self.name}->data" if self.layout is Layout.OBJECT and not self.cxx else self.name

    def format_definitions(self) -> list[str]:
        if self.layout is Layout.OBJECT and not self.cxx:
            return [f"MATRIX({self.element_type}, {self.object_type});"]
        return []

    def format_declarator(self, name: str) -> str:
        if self.layout is Layout.OBJECT:
            return f"{self.object_type} {'&' if self.cxx else '*'}{name}"
        if self.layout is Layout.ROW_POINTERS:
            return f"{self.element_type} **{name}"
        pointer = "*__restrict " + name if self.program.restrict and name else "*" + name
        if self.layout is Layout.FIXED:
            inner = [
                str(extent) for extent in compute_fixed_extents(self.shape, self.program.cases)]
        elif self.layout is Layout.VARIABLE_LENGTH:
            inner = [self.sizes.format_affine(extent) for extent in self.shape.extents[1:]]
        else:
            return f"{self.element_type} {pointer}"
        return f"{self.element_type} ({pointer})" + "".join(f"[{extent}]" for extent in inner)

    def format_parameters(self) -> list[str]:
        if self.layout is Layout.LEADING_DIMENSION:
            return [
                self.format_declarator(self.name), f"{self.program.size_type.name} ld{self.name}"]
        return [self.format_declarator(self.name)]

    def format_locals_and_arguments(self, index: int) -> tuple[list[str], list[str]]:
        """Returns the entry point's locals and arguments that pass `arrays[index]`."""
        if self.layout is Layout.OBJECT:
            fields = f"{{({self.element_type} *)arrays[{index}], strides[{index}]}}"
            return ([f"{self.object_type} {self.name} = {fields};"],
                    [self.name if self.cxx else "&" + self.name])
        pointer = (f"({self.format_declarator('')})" if self.cxx else "") + f"arrays[{index}]"
        return [], [pointer] + [f"strides[{index}]"] * (self.layout is Layout.LEADING_DIMENSION)

    def format_plane(self, number: int) -> str:
        """Returns a pointer to the plane with the first subscript `number`."""
        if self.layout in NESTED_LAYOUTS:
            return f"{self.name} + {number}"
        return "&" + self.format_element([str(number), *["0"] * (self.shape.array.rank - 1)])

    def format_element(self, subscripts: list[str], pointer: str = "") -> str:
        pointer = pointer or self.base
        if self.layout in NESTED_LAYOUTS:
            return (pointer or self.name) + "".join(f"[{subscript}]" for subscript in subscripts)
        if self.layout is Layout.OBJECT and self.cxx:
            return f"{self.name}({', '.join(subscripts)})"
        lengths = [parenthesize(self.sizes.format_affine(extent))
                   for extent in (*self.shape.extents[1:-1], self.shape.row_length)]
        if self.layout is Layout.LEADING_DIMENSION:
            lengths[-1] = f"ld{self.name}"
        elif self.layout is Layout.OBJECT:
            lengths[-1] = f"{self.name}->stride"
        offset = subscripts[0]
        for length, subscript in zip(lengths, subscripts[1:]):
            offset = f"{parenthesize(offset)} * {length} + {parenthesize(subscript)}"
        return f"{pointer or self.packed_name}[{offset}]"

    def can_run(self, sizes: dict[str, int]) -> bool:
        """A variable-length array of length zero is undefined."""
        return self.layout is not Layout.VARIABLE_LENGTH or all(
            extent.evaluate(sizes) > 0 for extent in self.shape.extents[1:])
