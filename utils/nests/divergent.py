"""Generates counted loops around arbitrary control flow, for `-fpolly` to run in vector lanes."""
from dataclasses import replace
from itertools import permutations
from random import Random

from .builder import choose_weighted
from .c_types import ALL_TYPES, INT, LONG, SHORT, UCHAR, UINT, ULONG, USHORT
from .divergent_expressions import MAX_ROW_LENGTH, TABLE_LENGTH, Array, Scope, Shape
from .divergent_statements import StatementGenerator, format_block
from .generate import generate_batch
from .print_batch import PRELUDE, format_initializer
from .print_selections import CHECK_FUNCTIONS
from .text_programs import TextProgram, format_program_table

MAX_REPETITION_COUNT = 3
CASE_COUNT = 11
# The last cases have overlapping arrays.
OVERLAP_CASE_COUNT = 3
MATRIX_SHAPES = (Shape.ROW_MAJOR, Shape.COLUMN_MAJOR)
TRUNCATE_FUNCTION = """static inline int truncate_real(double value) {
  return value > -1000 && value < 1000 ? (int)value : 0;
}"""


class ProgramGenerator(StatementGenerator):
    def __init__(self, random: Random) -> None:
        super().__init__(random)
        self.counter_type = choose_weighted(
            random, {INT: 8, LONG: 3, ULONG: 3, UINT: 2, SHORT: 0.5, USHORT: 0.5, UCHAR: 0.5})
        self.has_restrict = self.sample_bool(0.3)

    def format_outer_loop(self) -> list[str]:
        random, type = self.random, self.counter_type.name
        step = random.choice(("1", "1", "2", "3", "p % 3 + 1"))
        pointer = f"const {self.arrays['x'].type.name} *cursor"
        header, index = choose_weighted(random, {
            (f"{type} i = 0; i < n; i++", ""): 6,
            (f"{type} i = {random.choice((0, 1, 3))}; i < n; i += {step}", ""): 3,
            (f"{type} i = 0; i != n; i++", ""): 1,
            (f"{type} number = 1; number <= n; number++", "number - 1"): 1,
            (f"{type} number = n; number > 0; number--", "number - 1"): 1,
            (f"{type} i = n; i-- > 0;", ""): 0.5,
            (f"{type} i = n - 1; i >= 0; i -= {step}", ""): 2 * self.counter_type.signed,
            (f"{pointer} = x; cursor {random.choice(('<', '!='))} x + n; cursor++",
             "cursor - x"): 1})
        lines = [f"{type} i = {index};"] if index else []
        scope = Scope(jumps=("continue;",))
        if "cursor" in index:
            element_type = self.use_array("x").type
            lines.append(f"{element_type.name} element = *cursor;")
            scope = scope.add_variable("element", element_type)
        lines = format_block(f"for ({header})", lines + self.format_body(scope))
        if self.sample_bool(0.15):
            return format_block(
                f"for (int pass = 0; pass <= p % {MAX_REPETITION_COUNT}; pass++)", lines)
        return lines

    def compute_extents(self, array: Array, n: int, m: int) -> tuple[int, int]:
        """Returns the numbers of rows and columns of `array`."""
        return {Shape.VECTOR: (1, n + array.margin), Shape.TABLE: (1, TABLE_LENGTH),
                Shape.ROW_MAJOR: (n, m), Shape.ROW_POINTERS: (n, m), Shape.COLUMN_MAJOR: (m, n),
                Shape.STRUCTS: (1, n * self.field_count), Shape.SCRATCH: (1, max(m, 8)),
                Shape.LIST: (1, n * self.append_count * MAX_REPETITION_COUNT)}[array.shape]

    def choose_overlap(self, arrays: list[Array]) -> dict[int, tuple[int, int]]:
        """Maps the indices of two of `arrays`, or of none, to a shared region and an offset."""
        pairs = [(first, second) for first, second in permutations(range(len(arrays)), 2)
                 if arrays[first].type == arrays[second].type
                 and (arrays[first].is_written or arrays[second].is_written)]
        if self.has_restrict or not pairs:
            return {}
        first, second = self.random.choice(pairs)
        offset = self.random.choice((0, 0, 0, 1, 2, 7, 16, 40))
        if arrays[second].shape is Shape.STRUCTS:
            offset *= self.field_count
        return {first: (first, 0), second: (first, offset)}

    def format_case(self, number: int, arrays: list[Array]) -> str:
        random = self.random
        n = (number if number < 2 else random.randint(2, 17) if number == 2
             else random.choice((16, 32, 64, 128)) + random.randint(-1, 1) if number < 5
             else random.randint(20, min(400, self.counter_type.max_value - 3)))
        m = random.choice((0, 1, 2, 8, 16)) if self.sample_bool(0.3) else random.randint(
            3, MAX_ROW_LENGTH)
        has_overlap = number >= CASE_COUNT - OVERLAP_CASE_COUNT
        overlap = self.choose_overlap(arrays) if has_overlap else {}
        placements = []
        for index, array in enumerate(arrays):
            rows, columns = self.compute_extents(array, n, m)
            padding = random.choice((0, 0, 1, 5, *(-1, -columns) * (has_overlap and not overlap)))
            placements.append(format_initializer(rows, columns, max(0, columns + padding),
                                                 *overlap.get(index, (index, 0))))
        inputs = choose_weighted(random, {"SignedInputs": 4, "PositiveInputs": 2, "TiedInputs": 2,
                                          "SpecialInputs": 2})
        return format_initializer(
            number, format_initializer(n, m, random.randint(0, MAX_ROW_LENGTH)),
            self.sample_bool(0.6), self.sample_bool(0.05), inputs, 0, random.randrange(21), 0,
            format_initializer(*placements))

    def format_program(self, has_math_errno: bool) -> str:
        loop = self.format_outer_loop()
        if self.carried:
            self.use_array("totals", is_write=True)
        arrays = {name: array for name, array in self.arrays.items() if array.is_used}
        size_type = self.counter_type.name if self.sample_bool(0.7) else "int"
        # The type, the name and the entry's argument of each parameter.
        parameters = [(size_type, "n", "sizes[0]"), ("int", "m", "sizes[1]"),
                      ("int", "p", "sizes[2]")]
        for index, (name, array) in enumerate(arrays.items()):
            element = "struct Point" if array.shape is Shape.STRUCTS else array.type.name
            parameters.append((f"{element} *{'*' * (array.shape is Shape.ROW_POINTERS)}qualifier",
                               name, f"arrays[{index}]"))
            if array.shape in MATRIX_SHAPES:
                parameters.append((self.random.choice(("int", "long")), f"{name}_stride",
                                   f"strides[{index}]"))
        fields = ", ".join(f"f{field}" for field in range(self.field_count))
        return "\n".join([
            PRELUDE, "#include <math.h>", CHECK_FUNCTIONS, TRUNCATE_FUNCTION,
            f"struct Point {{ {self.real_type.name} {fields}; }};",
            f"#define INDEX {self.counter_type.name}",
            "#define PARAMETERS(qualifier) " + ", ".join(
                f"{type} {name}" for type, name, _ in parameters),
            "#define ARGUMENTS " + ", ".join(name for _, name, _ in parameters), *self.helpers,
            *format_block(f"KERNEL NAME(kernel)(PARAMETERS({'restrict' * self.has_restrict}))", [
                *self.declarations, *loop,
                *(f"totals[{index}] = {variable.name};"
                  for index, variable in enumerate(self.carried)), "return 0;"]),
            *format_block("ENTRY(NAME(entry))", [
                f"return NAME(kernel)({', '.join(value for _, _, value in parameters)});"]),
            *format_program_table(
                [format_initializer(ALL_TYPES.index(array.type), array.is_written,
                                    array.shape is Shape.ROW_POINTERS, 0)
                 for array in arrays.values()],
                [self.format_case(number, list(arrays.values())) for number in range(CASE_COUNT)],
                not self.has_guards, "CompareErrno" if has_math_errno else "IgnoreErrno")])


def generate_divergent(seed: int) -> TextProgram:
    random = Random(f"divergent {seed}")
    batch = generate_batch(range(seed, seed + 1), automatic=True)
    flags = (*(flag for flag in batch.flags if not flag.startswith("-march=")),
             *random.choice(((), ("-march=x86-64-v3",), ("-march=native",))))
    cost_flag = "-fpolly-ignore-cost-model"
    # Disabling register tiling disables lanes too.
    excluded_flags = (cost_flag, "-fno-polly-register-tiling")
    tessera_flags = (*(flag for flag in batch.tessera_flags if flag not in excluded_flags),
                     *random.choice(((), (cost_flag,))))
    return TextProgram(replace(batch, cxx=False, flags=flags, tessera_flags=tessera_flags),
                       ProgramGenerator(random).format_program("-fno-math-errno" not in flags),
                       expected_remark="iterations in lanes", has_dead_effects=True)
