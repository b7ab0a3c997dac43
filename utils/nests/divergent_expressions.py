"""Generates the array accesses and expressions of a program for `--divergent`.

The outer loop's index `i` is in [0, n). `m` is the length of a row, and `p` is a small uniform
value. Integer arithmetic on data is unsigned or masked, so no expression overflows.
"""
from dataclasses import dataclass, replace
from enum import Enum, auto
from random import Random

from .builder import choose_weighted
from .c_types import DOUBLE, FLOAT, INT, INTEGERS, CType

TABLE_LENGTH = 256
MAX_ROW_LENGTH = 20
RELATIONS = ("<", ">", "<=", ">=")
# Their products with small integers are exact, so folding them cannot differ from fusing them.
CONSTANTS = ("0.25f", "0.5f", "0.75f", "-0.5f", "1.5f", "3.0f")
MATH_FUNCTIONS = {FLOAT: ("expf", "logf", "powf", "sinf", "cosf", "sqrtf"),
                  DOUBLE: ("exp", "log", "sqrt")}


class Shape(Enum):
    VECTOR = auto()
    TABLE = auto()
    ROW_MAJOR = auto()
    COLUMN_MAJOR = auto()
    ROW_POINTERS = auto()
    STRUCTS = auto()
    SCRATCH = auto()
    LIST = auto()


@dataclass
class Array:
    type: CType
    shape: Shape
    is_used: bool = False
    is_written: bool = False
    # The number of elements of a vector after the first n.
    margin: int = 0


@dataclass(frozen=True)
class Variable:
    name: str
    type: CType


@dataclass(frozen=True)
class Buffer:
    """A local or scratch array whose first `length` elements are initialized."""
    name: str
    type: CType
    length: str


@dataclass(frozen=True)
class Counter:
    """An inner loop's counter, which is in [0, `bound`)."""
    name: str
    bound: str


@dataclass(frozen=True)
class Scope:
    variables: tuple[Variable, ...] = ()
    buffers: tuple[Buffer, ...] = ()
    counters: tuple[Counter, ...] = ()
    # The jump statements that are valid here.
    jumps: tuple[str, ...] = ()
    depth: int = 0
    is_helper: bool = False

    def list_counters(self, bound: str) -> list[str]:
        return [counter.name for counter in self.counters if counter.bound == bound]

    def add_variable(self, name: str, type: CType) -> "Scope":
        return replace(self, variables=(*self.variables, Variable(name, type)))


class ExpressionGenerator:
    def __init__(self, random: Random) -> None:
        self.random = random
        self.real_type = random.choice((FLOAT, FLOAT, DOUBLE))
        self.mixed_share = random.choice((0, 0, 0.3))
        self.math_weight = random.choice((0, 0, 1, 3))
        self.check_share = random.choice((0, 0, 0, 0, 0, 0, 0.2))
        self.field_count = random.randint(2, 5)
        # Whether floating-point arithmetic may be under a condition that is not affine.
        self.has_guards = False
        self.allows_guards = random.random() < 0.88
        matrices = (Shape.ROW_MAJOR, Shape.ROW_MAJOR, Shape.COLUMN_MAJOR, Shape.ROW_POINTERS)
        real_shapes = {"x": Shape.VECTOR, "y": Shape.VECTOR, "out": Shape.VECTOR,
                       "table": Shape.TABLE, "matrix": random.choice(matrices),
                       "matrix_out": random.choice(matrices), "scratch": Shape.SCRATCH,
                       "list": Shape.LIST}
        key_type = random.choice((INT, INT, INT, *INTEGERS))
        self.arrays = {
            **{name: Array(self.choose_real_type(), shape) for name, shape in real_shapes.items()},
            "points": Array(self.real_type, Shape.STRUCTS),
            "points_out": Array(self.real_type, Shape.STRUCTS),
            "keys": Array(key_type, Shape.VECTOR),
            "keys_out": Array(random.choice((key_type, random.choice(INTEGERS))), Shape.VECTOR),
            "histogram": Array(self.real_type, Shape.TABLE), "totals": Array(DOUBLE, Shape.TABLE)}

    def sample_bool(self, probability: float) -> bool:
        return self.random.random() < probability

    def choose_real_type(self) -> CType:
        return (self.random.choice((FLOAT, DOUBLE)) if self.sample_bool(self.mixed_share)
                else self.real_type)

    def use_array(self, name: str, is_write: bool = False) -> Array:
        array = self.arrays[name]
        array.is_used = True
        array.is_written |= is_write
        return array

    def format_checked(self, index: str, bound: str) -> str:
        return f"check_index({index}, {bound})" if self.sample_bool(self.check_share) else index

    def format_element(self, name: str, is_write: bool = False, offset: int = 0) -> str:
        array = self.use_array(name, is_write)
        array.margin = max(array.margin, offset)
        return f"{name}[{f'i + {offset}' if offset else self.format_checked('i', 'n')}]"

    def format_field(self, name: str, is_write: bool = False) -> str:
        return f"{self.format_element(name, is_write)}.f{self.random.randrange(self.field_count)}"

    def format_index(self, scope: Scope, bound: str) -> str:
        """Returns an index in [0, `bound`). A `bound` that may be 0 needs a counter in `scope`."""
        counters = scope.list_counters(bound)
        if counters and self.sample_bool(0.9):
            counter = self.random.choice(counters)
            return choose_weighted(self.random, {
                self.format_checked(counter, bound): 8, f"{bound} - 1 - {counter}": 1,
                f"{counter} / 2": 0.5})
        if bound.isdigit() and self.sample_bool(0.4):
            return self.random.choice((str(self.random.randrange(int(bound))), f"p % {bound}"))
        return f"(unsigned){self.format_integer(scope, 0)} % {bound}"

    def format_matrix_element(self, scope: Scope, name: str, is_write: bool = False,
                              row: str = "i") -> str:
        column = self.format_index(scope, "m")
        return {Shape.ROW_MAJOR: f"{name}[{row} * {name}_stride + ({column})]",
                Shape.COLUMN_MAJOR: f"{name}[({column}) * {name}_stride + {row}]",
                Shape.ROW_POINTERS: f"{name}[{row}][{column}]"}[
                    self.use_array(name, is_write).shape]

    def list_indexable_buffers(self, scope: Scope) -> list[Buffer]:
        return [buffer for buffer in scope.buffers
                if buffer.length.isdigit() or scope.list_counters(buffer.length)]

    def format_buffer_element(self, scope: Scope) -> str:
        buffer = self.random.choice(self.list_indexable_buffers(scope))
        return f"{buffer.name}[{self.format_index(scope, buffer.length)}]"

    def format_real_operand(self, scope: Scope) -> str:
        random = self.random
        variables = [variable.name for variable in scope.variables if variable.type.floating]
        rows = scope.list_counters("n")
        match choose_weighted(random, {
                "variable": 6 * bool(variables), "vector": 3, "field": 0.7, "gather": 0.6,
                "uniform": 1.5 * bool(scope.counters), "other row": 3 * bool(rows),
                "matrix": 5 * bool(scope.list_counters("m")),
                "buffer": 6 * bool(self.list_indexable_buffers(scope))}):
            case "variable":
                return random.choice(variables)
            case "vector":
                return self.format_element(random.choice("xxy"),
                                           offset=random.choice((0, 0, 0, 0, 1, 2)))
            case "field":
                return self.format_field("points")
            case "gather":
                self.use_array("table")
                return f"table[(unsigned char){self.format_integer(scope, 1)}]"
            case "uniform":
                self.use_array("table")
                return f"table[{random.choice(scope.counters).name} % {TABLE_LENGTH}]"
            case "other row":
                if scope.list_counters("m"):
                    return self.format_matrix_element(scope, "matrix", row=random.choice(rows))
                self.use_array("y")
                return f"y[{random.choice(rows)}]"
            case "matrix":
                return self.format_matrix_element(scope, "matrix")
        return self.format_buffer_element(scope)

    def format_math_call(self, scope: Scope, depth: int) -> str:
        name = self.random.choice(MATH_FUNCTIONS[self.choose_real_type()])
        argument = self.format_real(scope, depth)
        # The factors reach overflow, underflow, and the argument reduction for large angles.
        argument = choose_weighted(self.random, {
            argument: 4, f"{argument} * 128": 1, f"{argument} * 1024": 1,
            f"{argument} * 0x1p40f": 0.3, f"({argument} + 2)": 2})
        if name == "powf":
            argument += ", " + choose_weighted(self.random, {
                self.format_real_operand(scope) + self.random.choice(("", " * 128")): 3,
                "1.5f": 1, "p": 1})
        return f"{name}({argument})"

    def format_real(self, scope: Scope, depth: int = 2) -> str:
        """Returns an expression that depends on data, so that Clang cannot fold it."""
        random = self.random
        kind = choose_weighted(random, {
            "operand": 2, "binary": 6, "constant": 2, "integer": 0.7, "absolute": 0.5,
            "select": 0.7 * self.allows_guards, "math": self.math_weight}) if depth else "operand"
        if kind == "operand":
            return self.format_real_operand(scope)
        if kind == "math":
            return self.format_math_call(scope, depth - 1)
        left = self.format_real(scope, depth - 1)
        match kind:
            case "binary":
                return f"({left} {random.choice('+++--***/')} {self.format_real(scope, depth - 1)})"
            case "constant":
                return f"({left} {random.choice('+*')} {random.choice(CONSTANTS)})"
            case "integer":
                return f"({left} + {self.format_integer(scope, depth - 1)})"
            case "absolute":
                return f"fabs{'f' * (self.choose_real_type() is FLOAT)}({left})"
        return f"({self.format_condition(scope, 0)} ? {left} : {self.format_real(scope, 0)})"

    def format_integer(self, scope: Scope, depth: int = 2) -> str:
        random = self.random
        if not depth or self.sample_bool(0.25):
            names = [variable.name for variable in scope.variables if not variable.type.floating]
            if self.sample_bool(0.4):
                return self.format_element("keys")
            return random.choice((*names, *names, *(counter.name for counter in scope.counters),
                                  "i", "i", "p"))
        kind = choose_weighted(random, {
            "binary": 4, "constant": 3, "narrow": 1, "division": 1.5 * self.allows_guards,
            "conversion": self.allows_guards})
        if kind == "conversion":
            self.has_guards = True
            return f"truncate_real({self.format_real(scope, depth - 1)} * 16)"
        left = self.format_integer(scope, depth - 1)
        match kind:
            case "binary":
                return (f"((unsigned){left} {random.choice('+-*^&|')} "
                        f"(unsigned){self.format_integer(scope, depth - 1)})")
            case "constant":
                return f"({left} {random.choice(('>> 1', '/ 3', '% 7', '& 15', '* 40503ul'))})"
            case "narrow":
                return f"({random.choice(INTEGERS).name}){left}"
        divisor = f"({random.choice(('short', 'unsigned', 'unsigned char'))})" + (
            self.format_integer(scope, 0))
        return f"({divisor} ? (short){left} {random.choice('/%')} {divisor} : 1)"

    def format_condition(self, scope: Scope, depth: int = 1) -> str:
        random = self.random
        self.has_guards = True
        relation = random.choice(RELATIONS)
        match choose_weighted(random, {"real": 5, "integer": 2, "counter": 1.5, "uniform": 1.5,
                                       "compound": 1.5 * depth}):
            case "real":
                left = self.format_real(scope, depth)
                right = random.choice(("0", "0.75f", "-0.25f", self.format_real(scope, 0)))
                return f"{left} {random.choice((*RELATIONS, *RELATIONS, '==', '!='))} {right}"
            case "integer":
                return f"({self.format_integer(scope, depth)} & 3) {relation} 1"
            case "counter":
                return random.choice((f"i {relation} p", f"i {relation} n / 2", "i % 3", "i & 1",
                                      "i == n - 1", "i != 0"))
            case "uniform":
                name = random.choice(("p", "m", *(counter.name for counter in scope.counters)))
                return random.choice((f"{name} & 1", f"{name} {relation} 4"))
        return (f"{random.choice(('', '!'))}(({self.format_condition(scope, 0)}) "
                f"{random.choice(('&&', '||'))} ({self.format_condition(scope, 0)}))")

    def format_value(self, scope: Scope, type: CType) -> str:
        return self.format_real(scope) if type.floating else self.format_integer(scope)
