"""Mutations that make a nest differ slightly from a pattern that Tessera recognizes."""
from dataclasses import replace

from .affine import make_constant
from .builder import Builder, choose_weighted
from .c_types import ALL_TYPES
from .program import SIZE_NAMES, Array, Assign, Binary, Block, Element, If, Loop
from .tree import (T, Scope, find_nodes, list_assignments, replace_equal, substitute_variable,
                   walk_accesses, walk_statements)


def choose_with_scope(builder: Builder, occurrences: list[tuple[T, Scope]]) -> tuple[T, Scope]:
    """Returns one of `occurrences`, with the loops that enclose every equal node."""
    part, scope = builder.random.choice(occurrences)
    return part, tuple(header for header in scope if all(header in enclosing_scope
                                                         for other, enclosing_scope in occurrences
                                                         if other == part))


def change_subscript(builder: Builder, body: Block) -> Block:
    element, scope = choose_with_scope(builder, list(walk_accesses(body)))
    return replace_equal(body, element, builder.perturb_element(element, scope))


def change_header(builder: Builder, body: Block) -> Block:
    header, scope = choose_with_scope(builder, [
        (loop.header, scope) for loop, scope in walk_statements(body) if isinstance(loop, Loop)])
    return replace_equal(body, header, builder.perturb_header(header, scope))


def change_array(builder: Builder, body: Block) -> Block:
    element = builder.random.choice(find_nodes(body, Element))
    array = builder.random.choice([array for array in find_nodes(body, Array)
                                   if array.rank == element.array.rank])
    return replace_equal(body, element, array(*element.subscripts))


def change_type(builder: Builder, body: Block) -> Block:
    array = builder.random.choice(find_nodes(body, Array))
    return replace_equal(body, array, replace(array, type=builder.random.choice(ALL_TYPES)))


def change_operator(builder: Builder, body: Block) -> Block:
    binaries = find_nodes(body, Binary)
    if not binaries:
        return body
    binary = builder.random.choice(binaries)
    return replace_equal(body, binary, replace(binary, operator=builder.choose_operator()))


def add_condition(builder: Builder, body: Block) -> Block:
    store, scope = choose_with_scope(builder, list_assignments(body))
    elements = find_nodes(store, Element)
    if not isinstance(store, Assign) or not elements:
        return body
    return replace_equal(body, store, If(builder.make_condition(scope, elements), (store,)))


def reverse_statements(builder: Builder, body: Block) -> Block:
    loop = builder.random.choice(find_nodes(body, Loop))
    return replace_equal(body, loop, replace(loop, body=loop.body[::-1]))


def fix_sizes(builder: Builder, body: Block) -> Block:
    """Replaces one or all of the sizes with compile-time constants."""
    for name in builder.random.sample(SIZE_NAMES, builder.random.choice((1, 4))):
        body = substitute_variable(body, name,
                                   make_constant(builder.random.choice((3, 8, 16, 21, 32, 37))))
    return body


MUTATIONS = {change_subscript: 4, change_header: 4, change_array: 1.5, change_type: 1,
             change_operator: 1.5, add_condition: 1.5, reverse_statements: 0.5, fix_sizes: 1.5}


def mutate_body(builder: Builder, body: Block) -> Block:
    return choose_weighted(builder.random, MUTATIONS)(builder, body)
