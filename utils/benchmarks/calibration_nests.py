"""Generates seeded loop nests that differ in what the cost model counts."""
from dataclasses import dataclass
from random import Random

# Each type, with the function of the harness that allocates an array of it.
TYPES = {"double": "doubles({})", "float": "floats({})", "int": "ints({}, 100)",
         "uint8_t": "bytes({})"}
TYPE_WEIGHTS = (5, 4, 2, 1)
# Rows have this many spare elements, for the offsets of subscripts.
HALO = 4
LARGE_EXTENTS = {2: 1000, 3: 120}


@dataclass(frozen=True)
class Array:
    name: str
    counters: tuple[str, ...]
    field_count: int

    def format_element(self, field: str, offsets: dict[str, int]) -> str:
        subscripts = [f"{counter} + {offsets[counter]}" if counter in offsets else counter
                      for counter in self.counters]
        if self.field_count > 1:
            subscripts.append(field)
        return self.name + "".join(f"[{subscript}]" for subscript in subscripts)

    def format_declarator(self) -> str:
        fields = f"[{self.field_count}]" if self.field_count > 1 else ""
        return self.name + f"[n + {HALO}]" * len(self.counters) + fields

    def format_size(self) -> str:
        return " * ".join([str(self.field_count), *[f"(n + {HALO})"] * len(self.counters)])


class NestGenerator:
    def __init__(self, seed: int) -> None:
        self.random = Random(seed)
        self.type = self.random.choices(list(TYPES), TYPE_WEIGHTS)[0]
        self.counters = "ijk"[:self.random.choice((2, 2, 3))]
        self.field_count = self.random.choice((1, 1, 1, 1, 2, 3, 5))
        self.output = self.choose_array("out", self.random.choice((2, 2, len(self.counters), 1)))
        self.inputs = [self.choose_array(name, self.random.choice((2, 2, len(self.counters), 1)))
                       for name in "abc"[:self.random.randint(1, 3)]]

    def choose_array(self, name: str, rank: int) -> Array:
        counters = self.random.sample(self.counters, rank)
        if self.random.random() < 0.7:
            counters.sort()
        return Array(name, tuple(counters), self.field_count if self.random.random() < 0.8 else 1)

    def format_term(self, field: str) -> str:
        array = self.random.choice(self.inputs)
        offsets = {self.random.choice(array.counters): self.random.randint(1, 2)}
        element = array.format_element(field, offsets if self.random.random() < 0.3 else {})
        if self.type not in ("double", "float"):
            return element
        suffix = "f" * (self.type == "float")
        return self.random.choices(
            (element, f"(1 / (2 + {element}))", f"sqrt{suffix}(1 + {element})"), (12, 1, 1))[0]

    def format_statement(self, field: str, has_recurrence: bool) -> str:
        value = self.format_term(field)
        for _ in range(self.random.choice((0, 1, 1, 2, 4))):
            value = f"({value} {self.random.choice('+-**')} {self.format_term(field)})"
        result = self.output.format_element(field, {})
        if has_recurrence:
            following = self.output.format_element(field, {self.output.counters[-1]: 1})
            return f"{following} = {result} / 2 + {value};"
        is_reduction = len(self.output.counters) < len(self.counters)
        return f"{result} {'+=' if is_reduction or self.random.random() < 0.3 else '='} {value};"

    def format_loops(self) -> list[str]:
        bounds = dict.fromkeys(self.counters, "n")
        if self.random.random() < 0.15:
            bounds[self.counters[-1]] = self.counters[-2]
        elif self.random.random() < 0.15:
            bounds[self.random.choice(self.counters)] = "few"
        lines = [f"for (int {counter} = 0; {counter} < {bound}; {counter}++)"
                 for counter, bound in bounds.items()]
        has_recurrence = (len(self.output.counters) == len(self.counters)
                          and self.random.random() < 0.25)
        if self.field_count > 1 and self.random.random() < 0.5 and self.output.field_count > 1:
            return [*lines, f"for (int m = 0; m < {self.field_count}; m++)",
                    self.format_statement("m", has_recurrence)]
        return [*lines, "{", *(self.format_statement(str(field), has_recurrence)
                               for field in range(self.output.field_count)), "}"]

    def format_program(self) -> str:
        arrays = [self.output, *self.inputs]
        parameters = ", ".join(f"{self.type} {array.format_declarator()}" for array in arrays)
        return "\n".join([
            '#include "harness.h"', "#include <math.h>",
            f"KERNEL void run_nest(int n, int few, {parameters}) {{", *self.format_loops(), "}",
            "int main(void) {", f"int n = extent(64, {LARGE_EXTENTS[len(self.counters)]});",
            *(f"void *{array.name} = {TYPES[self.type].format(array.format_size())};"
              for array in arrays),
            f"volatile int few = {self.random.randint(2, 5)};", "while (timing())",
            f"run_nest(n, few, {', '.join(array.name for array in arrays)});", "}", ""])
