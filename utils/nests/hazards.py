"""Adds constructs to a nest that break common assumptions of an optimizer."""
from collections.abc import Callable
from dataclasses import replace
from math import prod

from .affine import ZERO, Affine, make_variable
from .builder import Builder, choose_weighted
from .c_types import DOUBLE, FLOAT, INT, LONG, SHORT, UINT
from .mutate import choose_with_scope
from .program import (ERRNO, HASH_RANGE, SIZE_NAMES, Assign, Binary, Block, BoundsCheck, Call,
                      Caller, CallSite, Case, Element, Expression, Hash, If, Index, Indirection,
                      Layout, Literal, LoadKind, Loop, Program, Statement, ModuloSubscript)
from .tree import Scope, list_assignments, find_nodes, walk_statements, replace_equal

MULTIPLIERS = (1, 1, 65537, 16777619, 2654435761, 1099511628211, 6364136223846793005,
               0x9e3779b97f4a7c15)
# Each gives a result below HASH_RANGE.
HASH_REDUCTIONS = (("%", 3), ("%", 5), ("%", 7), ("%", 7), ("%", 8), (">>", 61), (">>", 63),
                   ("/", (1 << 61) + 1), ("/", 5 * 10 ** 18), ("<", 1 << 63), (">=", 1 << 48))
# Exponents and factors that Clang folds. A product of a few is exact, so fusing it changes nothing.
FOLDED_CONSTANTS = {2: 5, 0.5: 1, -1: 1, 1: 1, 3: 1, 0.75: 1, 0: 0.3}
# The most arrays that one hazard adds.
MAX_ADDED_ARRAYS = 2


def choose_store(builder: Builder, body: Block) -> tuple[Assign, Scope]:
    """Returns an assignment and its scope, usually at the maximum depth."""
    stores = [
        (store, scope) for store, scope in list_assignments(body) if isinstance(store, Assign)]
    depth = max(len(scope) for _, scope in stores) if builder.sample_bool(0.8) else 1
    return choose_with_scope(builder, [(store, scope) for store, scope in stores
                                       if len(scope) >= depth])


def change_operand(builder: Builder, body: Block, store: Assign,
                   change: Callable[[Expression], Expression]) -> Block:
    """Applies `change` to an element that `store` reads, or else to its whole value."""
    elements = find_nodes(store.value, Element)
    operand = builder.random.choice(elements) if elements else store.value
    return replace_equal(body, store,
                         replace(store, value=replace_equal(store.value, operand, change(operand))))


def replace_statement(block: Block, old: Statement, new: Block) -> Block:
    result: list[Statement] = []
    for statement in block:
        if isinstance(statement, Loop | If):
            statement = replace(statement, body=replace_statement(statement.body, old, new))
        result += new if statement == old else [statement]
    return tuple(result)


def choose_hash(builder: Builder, scope: Scope) -> Hash:
    random = builder.random
    counters = random.sample(scope, min(len(scope), choose_weighted(random, {0: 1, 1: 5, 2: 2})))
    offset = sum((header.index * random.choice((1, 1, 1, -1, 3)) for header in counters), ZERO)
    return Hash(random.choice(MULTIPLIERS), offset, *random.choice(HASH_REDUCTIONS),
                adds_first=builder.sample_bool(0.25))


def add_hash(builder: Builder, body: Block) -> Block:
    """Uses 64-bit unsigned arithmetic that wraps around in a subscript, a condition or a bound."""
    use = choose_weighted(builder.random,
                          {"subscript": 4 * bool(builder.array_names), "condition": 3, "bound": 2})
    if use == "bound":
        header, scope = choose_with_scope(builder, [
            (loop.header, scope)
            for loop, scope in walk_statements(body) if isinstance(loop, Loop)])
        return replace_equal(body, header, replace(header, trim=choose_hash(builder, scope)))
    store, scope = choose_store(builder, body)
    value = choose_hash(builder, scope)
    if use == "condition":
        test = Binary(builder.random.choice(("<", "!=", ">=")), value, Literal(1, INT))
        return replace_equal(body, store, If(test, (store,)))
    weight = builder.make_array(1)(ModuloSubscript(value, HASH_RANGE))
    return change_operand(builder, body, store, lambda operand: operand * weight)


def add_errno(builder: Builder, body: Block) -> Block:
    """Adds a call that sets errno for a few elements, and reads or writes errno around it."""
    random = builder.random
    store, scope = choose_store(builder, body)
    if len(builder.array_names) < MAX_ADDED_ARRAYS or not scope:
        return body
    indices = [header.index for header in scope[:2]]
    type = random.choice((DOUBLE, FLOAT))
    # Inputs are between -1 and 1.
    shift = Literal(random.choice((0.9375, 0.99609375)), type)
    argument = builder.make_array(len(indices), type)(*random.sample(indices, len(indices))) + shift
    call = replace(
        store, value=store.value + Call(choose_weighted(random, {"sqrt": 3, "log": 1}), argument))
    status = builder.make_array(len(indices), INT)(*indices)
    clear, has_failed = Assign(ERRNO, Literal(0, INT)), Binary("!=", ERRNO, Literal(0, INT))
    record = random.choice((Assign(status, ERRNO), Assign(status, has_failed, "+")))
    new: Block = choose_weighted(random, {
        (call, record): 5, (record, call): 2, (clear, call, record): 2, (clear, call): 1,
        (call, clear): 0.5, (call, If(has_failed, (record, clear))): 1})
    return (*[clear] * builder.sample_bool(0.7), *replace_statement(body, store, new))


def add_trapping_operation(builder: Builder, body: Block) -> Block:
    """Adds an operation that raises no exception on positive inputs, but does on a zero."""
    store, scope = choose_store(builder, body)
    if len(builder.array_names) < MAX_ADDED_ARRAYS or not scope:
        return body
    random = builder.random
    indices = [header.index for header in random.sample(scope, min(len(scope), 2))]
    positive = builder.make_array(len(indices), builder.type)(*indices)
    # Positive inputs are at least 0.5.
    root = Call("sqrt", positive - Literal(0.25, builder.type))
    reciprocal = Literal(2, builder.type) / positive
    integer = Binary("|", reciprocal, Literal(1, random.choice((INT, UINT, LONG, SHORT))))
    changes: dict[Callable[[Expression], Expression], float] = {
        lambda operand: operand / positive: 4,
        lambda operand: operand / Call("sqrt", positive): 1,
        lambda operand: operand * root: 2,
        lambda operand: operand / integer: 1,
        lambda operand: operand / builder.make_array(len(indices), INT)(*indices): 1}
    return change_operand(builder, body, store, choose_weighted(random, changes))


def add_foldable_operation(builder: Builder, body: Block) -> Block:
    """Adds an operation on a parameter, which Clang simplifies once it sees the argument."""
    store, _ = choose_store(builder, body)
    operator = choose_weighted(builder.random, {"pow": 4, "*": 2, "/": 1, "": 3})
    if not operator:
        return body
    parameter = builder.make_scalar(builder.type)
    return change_operand(builder, body, store,
                          lambda operand: Binary(operator, operand, parameter))


def choose_caller(builder: Builder, cases: tuple[Case, ...]) -> Caller:
    random = builder.random

    def choose_constants() -> tuple[float, ...]:
        return tuple(choose_weighted(random, FOLDED_CONSTANTS) for _ in range(3))

    always_inline, has_fma_target = builder.sample_bool(0.5), builder.sample_bool(0.5)
    sites = [CallSite(choose_constants())]
    # With two sites and no attribute, a heuristic would decide which target the nest has.
    if (always_inline or not has_fma_target) and builder.sample_bool(0.6):
        case = random.choice(sorted(cases, key=lambda case: prod(case.sizes))[-4:])
        sizes = random.sample(list(case.values.items()), random.choice((1, 2, 4)))
        sites.insert(0, CallSite(choose_constants(), tuple(sizes)))
    return Caller(tuple(sites), always_inline, has_fma_target)


def add_factor(builder: Builder, body: Block, factor: Expression) -> Block:
    """A loop-invariant `factor` is the likeliest operand to be hoisted above the nest."""
    store, _ = choose_store(builder, body)
    return change_operand(builder, body, store, lambda operand: factor * operand)


def add_indirection(builder: Builder, program: Program) -> Program:
    """Makes the first loop load a size, a divisor or a pointer from memory that it may write."""
    random, body = builder.random, program.body
    loop = next(loop for loop in body if isinstance(loop, Loop))
    elements = find_nodes(loop, Element)
    sizes = [name for function in find_nodes(loop.body, Affine) for name in function.names
             if name in SIZE_NAMES] or list(SIZE_NAMES)
    arrays = [element.array for element in elements if element.array.layout is not Layout.OBJECT]
    matrices = [element.array for element in elements
                if element.array.rank == 2 and element.subscripts[0] == loop.header.index]
    load_kind = choose_weighted(
        random, {
            LoadKind.SIZE: 2, LoadKind.DIVISOR: 2, LoadKind.SIZE_DIVISOR: 1,
            LoadKind.POINTER: 3 * bool(arrays), LoadKind.ROW_POINTERS: 2 * bool(matrices)})
    name = random.choice(sizes)
    if load_kind is LoadKind.DIVISOR:
        body = add_factor(builder, body, Index(make_variable(name)))
    elif load_kind is LoadKind.ROW_POINTERS:
        matrix = random.choice(matrices)
        if builder.sample_bool(0.5):
            body = add_factor(builder, body, matrix(0, 0))
        name, body = matrix.name, replace_equal(body, matrix,
                                                replace(matrix, layout=Layout.ROW_POINTERS))
    elif load_kind is LoadKind.POINTER:
        array = random.choice(arrays)
        if builder.array_names and builder.sample_bool(0.5):
            array = builder.make_array(1)
            body = add_factor(builder, body, array(1))
        name = array.name
    poison = random.choice((0, 0, 0x5a, 0xff))
    return replace(program, body=body, restrict=False,
                   indirection=Indirection(load_kind, name, poison))


def add_bounds_check(builder: Builder, program: Program) -> Program:
    names = sorted({element.array.name for element in find_nodes(program.body, Element)})
    checked = tuple(name for name in names if builder.sample_bool(0.7))
    return replace(program, bounds_check=BoundsCheck(checked, builder.sample_bool(0.3)))
