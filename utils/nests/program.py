"""A test program, as an immutable tree.

Every tree is a valid program: array extents, casts and guards are derived when it is printed.
So mutating and shrinking cannot introduce undefined behaviour.
"""
from __future__ import annotations

from dataclasses import dataclass
from enum import Enum, auto

from .affine import ZERO, Affine, make_constant, make_variable
from .c_types import INT, CType

SIZE_NAMES = ("m", "n", "p", "q")


class Node:
    """The base class of everything that tree.py traverses."""


class Layout(Enum):
    FLAT = auto()
    LEADING_DIMENSION = auto()
    # Flat, with subscripts that may exceed the row length.
    SHORT_ROWS = auto()
    VARIABLE_LENGTH = auto()
    FIXED = auto()
    ROW_POINTERS = auto()
    # A struct in C, a class with an accessor in C++.
    OBJECT = auto()


@dataclass(frozen=True)
class Array(Node):
    name: str
    type: CType
    rank: int
    layout: Layout = Layout.FLAT
    # Keeps a solver's values finite.
    dominant_diagonal: bool = False

    def __call__(self, *subscripts: Subscript | int) -> Element:
        return Element(
            self,
            tuple(
                make_constant(subscript) if isinstance(subscript, int) else subscript
                for subscript in subscripts))


class Expression(Node):
    def __add__(self, other: Expression) -> Binary:
        return Binary("+", self, other)

    def __sub__(self, other: Expression) -> Binary:
        return Binary("-", self, other)

    def __mul__(self, other: Expression) -> Binary:
        return Binary("*", self, other)

    def __truediv__(self, other: Expression) -> Binary:
        return Binary("/", self, other)


@dataclass(frozen=True)
class Literal(Expression):
    """Has few significant bits, so that a product of literals is the same fused or not."""
    value: float
    type: CType


@dataclass(frozen=True)
class Index(Expression):
    value: Affine


@dataclass(frozen=True)
class Scalar(Expression):
    """A parameter of the kernel wherever no declaration is in scope."""
    name: str
    type: CType


# Printed as `errno` or as a pointer to it, and never declared.
ERRNO = Scalar("errno", INT)
HASH_RANGE = 8


@dataclass(frozen=True)
class Hash(Expression):
    """`(seed * multiplier + offset) operator operand`, which wraps around in 64 unsigned bits.

    The seed is a parameter of the kernel. The result is below HASH_RANGE.
    """
    multiplier: int
    offset: Affine
    operator: str
    operand: int
    # Selects `(seed + offset) * multiplier`.
    adds_first: bool = False


@dataclass(frozen=True)
class ModuloSubscript(Node):
    """A subscript that is not affine: a value modulo a power of two, plus `offset`."""
    value: Expression
    modulus: int
    offset: Affine = ZERO


@dataclass(frozen=True)
class BoundarySubscript(Node):
    """A subscript with a boundary condition, which maps `value` into a grid of `size` points."""
    value: Affine
    size: Affine
    # "periodic", "clamped" or "mirrored".
    edges: str

    def get_boundary_values(self) -> tuple[Affine, Affine]:
        """Returns the values below and above the grid, or the index range if periodic."""
        if self.edges == "mirrored":
            return self.value * -1, self.size * 2 - 2 - self.value
        return ZERO, self.size - 1


Subscript = Affine | ModuloSubscript | BoundarySubscript


@dataclass(frozen=True)
class Element(Expression):
    array: Array
    subscripts: tuple[Subscript, ...]


@dataclass(frozen=True)
class Binary(Expression):
    """A C operator, "min", "max", or "pow" of the absolute value of `left`."""
    operator: str
    left: Expression
    right: Expression


@dataclass(frozen=True)
class Call(Expression):
    """fabs, sqrt, log, or fmin or fmax with a constant."""
    function: str
    argument: Expression


@dataclass(frozen=True)
class AffineTest(Expression):
    operator: str
    left: Affine
    right: Affine


@dataclass(frozen=True)
class Select(Expression):
    condition: Expression
    chosen: Expression
    otherwise: Expression


class Statement(Node):
    pass


Block = tuple[Statement, ...]


@dataclass(frozen=True)
class Assign(Statement):
    target: Element | Scalar
    value: Expression
    # The "+" of "+=".
    operator: str = ""


@dataclass(frozen=True)
class Declare(Statement):
    target: Scalar
    value: Expression


@dataclass(frozen=True)
class If(Statement):
    condition: Expression
    body: Block
    otherwise: Block = ()


@dataclass(frozen=True)
class Header(Node):
    """The counter runs over max(lowers) <= counter < min(uppers)."""
    counter: str
    lowers: tuple[Affine, ...]
    uppers: tuple[Affine, ...]
    step: int = 1
    descending: bool = False
    # The printer applies these four only where they preserve the semantics.
    type: CType = INT
    test: str = "<"
    uses_pointer_counter: bool = False
    # Accesses planes that are indexed by the counter modulo a constant through rotating pointers.
    rotates_pointers: bool = False
    # Subtracted from the upper bound of an ascending loop.
    trim: Hash | None = None

    @property
    def index(self) -> Affine:
        return make_variable(self.counter)


class Spelling(Enum):
    SHORT = auto()
    TESSERA = auto()
    CLANG_LOOP = auto()
    OPERATOR = auto()


@dataclass(frozen=True)
class Directive(Node):
    name: str
    clauses: tuple[str, ...] = ()
    loops: tuple[str, ...] = ()
    spelling: Spelling = Spelling.TESSERA
    sizes: tuple[int, ...] = ()
    arrays: tuple[Array, ...] = ()


@dataclass(frozen=True)
class Loop(Statement):
    header: Header
    body: Block
    # In the order of application.
    directives: tuple[Directive, ...] = ()


@dataclass(frozen=True)
class Overlap:
    """Makes the array `alias` start `offset` elements from the start or the end of `base`."""
    base: str
    alias: str
    offset: int
    from_end: bool


@dataclass(frozen=True)
class Case:
    """One call of the kernel."""
    sizes: tuple[int, ...]
    row_padding: int = 0
    ends_at_guard_page: bool = False
    overlap: Overlap | None = None
    allocation_fails: bool = False
    # Inputs are above zero, so that the reference rarely raises a floating-point exception.
    positive_inputs: bool = False
    hash_seed: int = 0
    # Whether the program's Indirection reads the memory that it writes.
    slots_alias: bool = False

    @property
    def values(self) -> dict[str, int]:
        return dict(zip(SIZE_NAMES, self.sizes))


class LoadKind(Enum):
    """What an Indirection loads."""
    SIZE = auto()
    # Divides every Index.
    DIVISOR = auto()
    # Divides a multiple of a size, which gives the size.
    SIZE_DIVISOR = auto()
    POINTER = auto()
    ROW_POINTERS = auto()


@dataclass(frozen=True)
class Indirection:
    """Each iteration of the first loop stores a value to `slots`, then loads it from `source`.

    Where the two alias, the value is invalid before the first store. Elsewhere it is always valid.
    """
    load_kind: LoadKind
    # The size or array, unless a DIVISOR is loaded.
    name: str
    # The byte that fills `slots` before the call.
    poison: int


@dataclass(frozen=True)
class BoundsCheck:
    """Checks the subscripts of some arrays. In some cases, harness.c makes a check fail."""
    arrays: tuple[str, ...]
    # Whether the limit of a subscript is loaded from a table at that subscript.
    loads_limit: bool


@dataclass(frozen=True)
class CallSite:
    # Arguments for the scalar parameters, repeated as needed.
    constants: tuple[float, ...]
    # Passed as constants. The site runs when the case has these sizes.
    sizes: tuple[tuple[str, int], ...] = ()


@dataclass(frozen=True)
class Caller:
    """An entry point that Clang may inline the kernel into. The first matching site runs."""
    sites: tuple[CallSite, ...]
    always_inline: bool
    has_fma_target: bool


class Decoding(Enum):
    """How the body of a flat loop obtains the counters of the loops that it replaces."""
    QUOTIENT_FIRST = auto()
    REMAINDER_FIRST = auto()
    SUBTRACTION = auto()
    CARRIES = auto()
    # Divisions of `block * size + thread`.
    LAUNCH_GRID = auto()


@dataclass(frozen=True)
class Flattening:
    """Prints rectangular nests as flat loops."""
    decoding: Decoding
    type: CType
    max_depth: int
    # The number of outer loops that stay as they are.
    skipped_depth: int
    # Splits the range into shares that start and end in mid-row.
    has_shares: bool


@dataclass(frozen=True)
class Program(Node):
    seed: int
    body: Block
    cases: tuple[Case, ...] = ()
    size_type: CType = INT
    counters_escape: bool = False
    restrict: bool = False
    indirection: Indirection | None = None
    caller: Caller | None = None
    bounds_check: BoundsCheck | None = None
    # A condition selects among whole flat indices, and not among values of one subscript.
    selects_flat_indices: bool = False
    # An inner loop up to a size runs to the length of a row, which harness.c may shorten.
    loads_row_lengths: bool = False
    has_errno_pointer: bool = False
    # Conversions to integers clamp their operand and so run unconditionally.
    clamps_conversions: bool = False
    flattening: Flattening | None = None


@dataclass(frozen=True)
class Batch:
    """Programs that share a source file."""
    programs: tuple[Program, ...]
    cxx: bool
    level: str
    # For both compilers.
    flags: tuple[str, ...]
    tessera_flags: tuple[str, ...]
