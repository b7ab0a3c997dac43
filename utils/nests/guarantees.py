"""Decides which guarantees on exceptions and on memory apply to a program."""
from .arithmetic import INTEGER_OPERATORS, Arithmetic
from .program import (Batch, Binary, Case, Directive, Element, Expression, If, Program, Scalar,
                      Select, ModuloSubscript)
from .tree import find_nodes

THREAD_COUNT = 3
BYTES_PER_THREAD = 16 << 20
# A buffer is linear in an extent if it takes at most this much for each index.
BYTES_PER_INDEX = 4096


def get_memory_limit(batch: Batch, program: Program, case: Case) -> int:
    """In bytes, or 0 if directives other than a bare `tile` determine the buffers."""
    if any(directive.name not in ("tile", "keep") or directive.sizes
           for directive in find_nodes(program.body, Directive)):
        return 0
    thread_count = THREAD_COUNT if "-fpolly-parallel" in batch.tessera_flags else 1
    return thread_count * max(BYTES_PER_THREAD, BYTES_PER_INDEX * max(case.sizes))


def has_guarded_floating_point(arithmetic: Arithmetic) -> bool:
    """Whether a non-affine condition guards an operation that can raise an exception.

    Clang may speculate such an operation, so the exceptions of two builds are not comparable.
    """
    program = arithmetic.program

    def is_floating(expression: Expression) -> bool:
        return arithmetic.analyze_expression(expression).type.floating

    def has_floating(root: object) -> bool:
        return any(map(is_floating, find_nodes(root, Expression)))

    def is_non_affine(condition: Expression) -> bool:
        return has_floating(condition) or any(find_nodes(condition, kind)
                                              for kind in (Element, Scalar))

    def has_guard(expression: Expression) -> bool:
        match expression:
            case Select(condition, chosen, otherwise):
                return is_non_affine(condition) and has_floating((chosen, otherwise))
            case Binary("/" | "%", left, _) if not is_floating(expression):
                return has_floating(left)
        return False

    # The printer guards each conversion to an integer with a range test, unless it clamps.
    converted: list[Expression] = [
        *(store.value for store, _ in arithmetic.stores if not is_floating(store.target)),
        *(subscript.value for subscript in find_nodes(program.body, ModuloSubscript)),
        *(operand
          for binary in find_nodes(program.body, Binary) if binary.operator in INTEGER_OPERATORS
          for operand in (binary.left, binary.right))]
    return (any(map(has_guard, find_nodes(program.body, Expression)))
            or any(is_non_affine(branch.condition)
                   and has_floating((branch.body, branch.otherwise))
                   for branch in find_nodes(program.body, If))
            or not program.clamps_conversions and any(map(is_floating, converted)))
