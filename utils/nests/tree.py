"""Traverses and rewrites a program's tree."""
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any, TypeVar

from .affine import Affine
from .program import Assign, Block, Declare, Element, Header, If, Loop, Node, Scalar, Statement

T = TypeVar("T")
Scope = tuple[Header, ...]


def find_nodes(root: object, kind: type[T]) -> list[T]:
    """Returns every node of type `kind` under `root`, in pre-order."""
    found: list[T] = []
    pending = [root]
    while pending:
        part = pending.pop()
        if isinstance(part, kind):
            found.append(part)
        if isinstance(part, Node):
            pending.extend(reversed(vars(part).values()))
        elif isinstance(part, tuple):
            pending.extend(reversed(part))
    return found


def rewrite_nodes(root: Any, kind: type[T], change: Callable[[T], object]) -> Any:
    """Applies `change` to every node of type `kind`, in post-order."""
    if isinstance(root, Node):
        root = type(root)(*(rewrite_nodes(field, kind, change) for field in vars(root).values()))
    elif isinstance(root, tuple):
        root = tuple(rewrite_nodes(part, kind, change) for part in root)
    return change(root) if isinstance(root, kind) else root


def replace_equal(root: T, old: object, new: object) -> T:
    """Replaces every node that equals `old` with `new`."""
    swapped: T = rewrite_nodes(root, type(old), lambda part: new if part == old else part)
    return swapped


def substitute_variable(root: T, name: str, value: Affine) -> T:
    substituted: T = rewrite_nodes(root, Affine,
                                   lambda function: function.substitute_variable(name, value))
    return substituted


def list_variants(root: Any, alternatives: Callable[[object], Iterable[object]]) -> Iterator[Any]:
    """Yields each tree with one node replaced by one of its `alternatives`, in pre-order."""
    yield from alternatives(root)
    if isinstance(root, Node):
        for name, field in vars(root).items():
            for variant in list_variants(field, alternatives):
                yield replace(root, **{name: variant})
    elif isinstance(root, tuple):
        for index, part in enumerate(root):
            for variant in list_variants(part, alternatives):
                yield (*root[:index], variant, *root[index + 1:])


def walk_statements(block: Block, scope: Scope = ()) -> Iterator[tuple[Statement, Scope]]:
    """Yields every statement with its enclosing loops."""
    for statement in block:
        yield statement, scope
        if isinstance(statement, Loop):
            yield from walk_statements(statement.body, (*scope, statement.header))
        elif isinstance(statement, If):
            yield from walk_statements(statement.body + statement.otherwise, scope)


def list_assignments(block: Block) -> list[tuple[Assign | Declare, Scope]]:
    return [(statement, scope) for statement, scope in walk_statements(block)
            if isinstance(statement, (Assign, Declare))]


def walk_accesses(block: Block) -> Iterator[tuple[Element, Scope]]:
    for statement, scope in walk_statements(block):
        if not isinstance(statement, Loop):
            own_part = statement.condition if isinstance(statement, If) else statement
            for element in find_nodes(own_part, Element):
                yield element, scope


def find_written_arrays(block: Block) -> set[str]:
    return {statement.target.array.name for statement, _ in list_assignments(block)
            if isinstance(statement.target, Element)}


def find_free_scalars(block: Block) -> list[Scalar]:
    """Returns the scalars that `block` uses outside the scope of its own declarations."""
    free: list[Scalar] = []
    declared: list[Scalar] = []
    for statement in block:
        if isinstance(statement, Loop):
            used = find_free_scalars(statement.body)
        elif isinstance(statement, If):
            used = (find_nodes(statement.condition, Scalar) + find_free_scalars(statement.body)
                    + find_free_scalars(statement.otherwise))
        else:
            used = find_nodes(statement.value if isinstance(statement, Declare) else statement,
                              Scalar)
        free += [scalar for scalar in used if scalar not in declared]
        if isinstance(statement, Declare):
            declared.append(statement.target)
    return list(dict.fromkeys(free))
