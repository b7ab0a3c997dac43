"""Tests products that are unrolled, strip-mined, narrow or complex.

The tree of program.py has no local arrays, remainder loops or complex types, so these programs are
generated as text. They use the same harness, and are not shrunk.
"""
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import product
from random import Random

from .builder import choose_weighted
from .c_types import ALL_TYPES, CHAR, DOUBLE, FLOAT, SHORT, UCHAR, UINT, CType
from .generate import generate_batch
from .print_batch import PRELUDE, format_initializer
from .text_programs import TextProgram, format_program_table

UPPER_BOUNDS = {"i": "m", "j": "n", "k": "p"}
SPECIAL_VALUES = ("__builtin_inf()", '__builtin_nan("")', "1e19", "1e30", "1e154", "1e300", "0")


class Form(Enum):
    """How the iterations of a tile are written."""
    REPEATED = auto()
    RELATIVE_LOOP = auto()
    ABSOLUTE_LOOP = auto()


class Boundary(Enum):
    """What happens to a partial last tile."""
    PADDED = auto()
    SKIPPED = auto()
    REMAINDER_LOOP = auto()
    CLAMPED = auto()


@dataclass(frozen=True)
class Axis:
    counter: str
    start: int
    factor: int
    form: Form
    boundary: Boundary

    def format_point_loop(self) -> str:
        if self.form is Form.REPEATED:
            return ""
        name, size = self.counter, f"{self.counter}_size"
        left = f"{UPPER_BOUNDS[name]} - {name}"
        if self.boundary is Boundary.CLAMPED:
            size = f"({left} < {size} ? {left} : {size})"
        first = name if self.form is Form.ABSOLUTE_LOOP else "0"
        return f"for (int {name}p = {first}; {name}p < {first} + {size}; {name}p++) "

    def list_offsets(self) -> list[str]:
        if self.form is Form.REPEATED:
            return [str(offset) for offset in range(self.factor)]
        return [f"{self.counter}p" + f" - {self.counter}" * (self.form is Form.ABSOLUTE_LOOP)]


def choose_axis(random: Random, counter: str, unrolled_share: float) -> Axis:
    start = random.choice((0, 0, 0, 1, 3))
    if random.random() >= unrolled_share:
        return Axis(counter, start, 1, Form.REPEATED, Boundary.PADDED)
    form = random.choice(list(Form))
    is_repeated = form is Form.REPEATED
    return Axis(counter, start, random.choice((2, 3, 4) if is_repeated else (2, 3, 4, 8, 16)), form,
                random.choice([boundary for boundary in Boundary
                               if not (is_repeated and boundary is Boundary.CLAMPED)]))


class ProductGenerator:
    """Generates `c += a * b`, sometimes with a change that forbids rerolling."""

    def __init__(self, random: Random) -> None:
        self.random = random
        kind = choose_weighted(random, {"real": 6, "narrow": 2, "complex": 2})
        self.is_complex = kind == "complex"
        self.types: list[CType] = (
            [*random.choices((CHAR, UCHAR, SHORT), k=2), UINT] if kind == "narrow"
            else [random.choice((FLOAT, DOUBLE))] * 3)
        self.type_names = [type.name + " _Complex" * self.is_complex for type in self.types]
        share = 0.65 if kind == "real" else 0.2
        self.axes = [choose_axis(random, "i", share), choose_axis(random, "j", share),
                     choose_axis(random, "k", share / 4)]
        self.storage = choose_weighted(random, {"memory": 2, "locals": 3, "partial sums": 0.7})
        if self.storage == "partial sums":
            self.axes = [choose_axis(random, "i", 0.1), choose_axis(random, "j", 0.1),
                         choose_axis(random, "k", 1)]
        if self.storage == "memory":
            random.shuffle(self.axes)
        self.b_element = random.choice(("b[{k} * ldb + {j}]", "b[{j} * ldb + {k}]"))
        self.factor = random.choice(("", "", "3u * "))
        self.initial = random.choice(("0", "0", "{c}", "a[{j}]"))
        self.final = random.choice(("{c} = {sum};", "{c} += {sum};", "{c} = {sum} + (i + {di});"))
        self.hazard = choose_weighted(random, {"": 12, "neighbour": 2, "operation": 1, "index": 1})

    def format_tile(self, axes: list[Axis], template: str, accumulator: str) -> str:
        """Repeats `template` for each point of the tile of `axes`."""
        statements = []
        for offsets in product(*(axis.list_offsets() for axis in axes)):
            fields = {"d" + axis.counter: offset for axis, offset in zip(axes, offsets)}
            fields |= {axis.counter: f"({axis.counter} + {offset})"
                       for axis, offset in zip(axes, offsets)}
            fields["c"] = "c[{i} * ldc + {j}]".format(**fields)
            text = template
            if self.hazard in ("operation", "index") and self.random.random() < 0.15:
                text = text.replace(*(("+=", "-=") if self.hazard == "operation"
                                      else ("{k}", "({k} + 1)")))
            statements.append(text.format(sum=accumulator.format(**fields), **fields))
        if self.random.random() < 0.05:
            statements.reverse()
        return "".join(axis.format_point_loop() for axis in axes) + "{\n%s\n}" % "\n".join(
            statements)

    def format_update(self, axes: list[Axis], accumulator: str) -> str:
        term = self.factor + "a[{i} * lda + {k}] * " + self.b_element
        if self.hazard == "neighbour":
            term += " + c[{i} * ldc + {j} + 1] / 64"
        return self.format_tile(axes, "{sum} += " + term + ";", accumulator)

    def format_with_locals(self, axes: list[Axis]) -> str:
        type_name = self.type_names[2]
        if all(axis.form is Form.REPEATED for axis in axes):
            accumulator = "sum{di}{dj}"
            declaration = "".join(f"{type_name} sum{row}{column};" for row, column in product(
                *(axis.list_offsets() for axis in axes)))
        else:
            tiled = [axis for axis in axes if axis.factor > 1]
            accumulator = "sums" + "".join(f"[{{d{axis.counter}}}]" for axis in tiled)
            declaration = f"{type_name} sums{''.join(f'[{axis.counter}_size]' for axis in tiled)};"
        initialization = self.format_tile(axes, "{sum} = " + self.initial + ";", accumulator)
        if self.initial == "0" and accumulator.startswith("sums") and self.random.random() < 0.5:
            initialization = "__builtin_memset(sums, 0, sizeof sums);"
        return "\n".join((declaration, initialization, self.format_loops(axes, accumulator),
                          self.format_tile(axes, self.final, accumulator)))

    def format_with_partial_sums(self, axes: list[Axis]) -> str:
        """Gives each offset of the reduction loop an accumulator of its own."""
        count = self.axes[2].factor
        shape = "".join(f"[{axis.factor}]" for axis in (*axes, self.axes[2]) if axis.factor > 1)
        row = "sums" + "".join(f"[{{d{axis.counter}}}]" for axis in axes if axis.factor > 1)
        total = f"for (int lane = 0; lane < {count}; lane++) {{c}} += {{sum}};"
        return "\n".join((f"{self.type_names[2]} sums{shape} = {{0}};",
                          self.format_loops(axes, row + "[{dk}]"),
                          self.format_tile(axes, total, row + "[lane]")))

    def format_loops(self, outer: list[Axis], accumulator: str = "{c}") -> str:
        """Returns the loops inside those of the axes `outer`."""
        if len(outer) == len(self.axes):
            return self.format_update(outer, accumulator)
        if len(outer) == 2 and self.storage == "locals" and accumulator == "{c}":
            return self.format_with_locals(outer)
        if len(outer) == 2 and self.storage == "partial sums" and accumulator == "{c}":
            return self.format_with_partial_sums(outer)
        axis = self.axes[len(outer)]
        name, upper = axis.counter, UPPER_BOUNDS[axis.counter]
        is_whole = axis.boundary in (Boundary.SKIPPED, Boundary.REMAINDER_LOOP)
        test = f"{name} + {axis.factor} <= {upper}" if is_whole else f"{name} < {upper}"
        directive = "" if outer else "DIRECTIVE\n"
        lines = [f"{{ const int {name}_size = {axis.factor}; int {name};",
                 f"{directive}for ({name} = {axis.start}; {test}; {name} += {axis.factor}) {{",
                 self.format_loops([*outer, axis], accumulator), "}"]
        if axis.boundary is Boundary.REMAINDER_LOOP:
            plain = replace(axis, factor=1, form=Form.REPEATED)
            lines += [f"for (; {name} < {upper}; {name}++) {{",
                      self.format_loops([*outer, plain], accumulator), "}"]
        return "\n".join([*lines, "}"])

    def format_case(self, number: int) -> str:
        random = self.random
        sizes = [random.choice((0, 1, 5, 17, 32, 48)) if number < 3 else random.randint(20, 110)
                 for _ in UPPER_BOUNDS]
        padded = {axis.counter: sizes["ijk".index(axis.counter)] + axis.factor
                  for axis in self.axes}
        shapes = [(padded["i"], max(padded["k"], padded["j"]) + 1),
                  (padded["k"] + 1, padded["j"]) if self.b_element.startswith("b[{k}")
                  else (padded["j"], padded["k"] + 1),
                  (padded["i"], padded["j"] + 1)]
        part_count = 1 + self.is_complex
        overlaps = number == 3 and self.types[0].floating
        placements = (format_initializer(rows, columns * part_count, columns * part_count,
                                         0 if overlaps and index == 2 else index, 0)
                      for index, (rows, columns) in enumerate(shapes))
        return format_initializer(number, format_initializer(*sizes, number), number % 2, 0, 0, 0,
                                  0, 0, format_initializer(*placements))

    def format_special_operands(self) -> list[str]:
        """Returns statements that put special values into the operands of the last cases."""
        lines = []
        for case, (index, type) in product((5, 6, 7), enumerate(self.types[:2])):
            for part in (0, 1):
                lines.append(f"if (sizes[3] == {case}) (({type.name} *)arrays[{index}])"
                             f"[7 * strides[{index}] + 14 + {part}] = "
                             f"{self.random.choice(SPECIAL_VALUES)};")
        return lines

    def format_program(self, directive: str) -> str:
        parameters = "".join(f", {type_name} *{name}, int ld{name}"
                             for type_name, name in zip(self.type_names, "abc"))
        arguments = "".join(
            f", ({type_name} *)arrays[{index}], strides[{index}] / {1 + self.is_complex}"
            for index, type_name in enumerate(self.type_names))
        arrays = (format_initializer(ALL_TYPES.index(type), index == 2 or type.floating, 0, 0)
                  for index, type in enumerate(self.types))
        cases = [self.format_case(number) for number in range(8)]
        return "\n".join([
            PRELUDE, f"KERNEL NAME(kernel)(int m, int n, int p{parameters}) {{",
            self.format_loops([]).replace("DIRECTIVE", directive), "return 0;", "}",
            "ENTRY(NAME(entry)) {", *(self.format_special_operands() if self.is_complex else []),
            f"return NAME(kernel)(sizes[0], sizes[1], sizes[2]{arguments});", "}",
            *format_program_table(list(arrays), cases)])


def generate_hand_optimized(seed: int) -> TextProgram:
    random = Random(f"hand-optimized {seed}")
    batch = generate_batch(range(seed, seed + 1), automatic=True)
    batch = replace(batch, cxx=False, tessera_flags=(
        *batch.tessera_flags, *random.choice(((), (), (), ("-fpolly-parallel",)))))
    text = ProductGenerator(random).format_program(choose_weighted(
        random, {"": 7, "#pragma tile": 2, "#pragma tile sizes(5)": 1}))
    return TextProgram(batch, text)
