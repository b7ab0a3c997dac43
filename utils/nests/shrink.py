"""Minimizes a failing program while it fails with the same symptom."""
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice

from .affine import ZERO, Affine
from .c_types import DOUBLE, INT
from .program import (Array, Assign, Batch, Binary, Call, Case, Directive, Element, Header, If,
                      Layout, Loop, Program, Select, Spelling, Statement)
from .tree import find_nodes, substitute_variable, replace_equal, list_variants

ATTEMPT_LIMIT = 250


def list_smaller_parts(part: object) -> Iterator[object]:
    match part:
        case (Statement() | Directive() | Array(), *_) if isinstance(part, tuple):
            for index, item in enumerate(part):
                for rest in list_replacements(item):
                    yield (*part[:index], *rest, *part[index + 1:])
        case Binary(_, left, right) | Select(_, left, right):
            yield from (left, right)
        case Call(_, argument):
            yield argument
        case Directive(clauses=clauses):
            for index in range(len(clauses)):
                yield replace(part, clauses=clauses[:index] + clauses[index + 1:])
            yield replace(part, spelling=Spelling.TESSERA)
        case Element(array, subscripts):
            yield array(*(Affine(subscript.terms) if isinstance(subscript, Affine) else ZERO
                          for subscript in subscripts))
        case Assign():
            yield replace(part, operator="")


def list_replacements(item: object) -> Iterator[tuple[object, ...]]:
    yield ()
    if isinstance(item, If):
        yield item.body
    elif isinstance(item, Loop):
        yield substitute_variable(item.body, item.header.counter, item.header.lowers[0])


def list_global_simplifications(program: Program) -> Iterator[Program]:
    """Yields simplifications that change all copies of an array or a header at once."""
    yield replace(program, counters_escape=False, restrict=False)
    yield replace(program, size_type=INT)
    yield replace(program, indirection=None, caller=None)
    yield replace(program, bounds_check=None)
    yield replace(program, selects_flat_indices=False, loads_row_lengths=False)
    yield replace(program, has_errno_pointer=False)
    yield replace(program, flattening=None)
    if caller := program.caller:
        yield replace(program, caller=replace(caller, sites=caller.sites[-1:]))
        yield replace(program, caller=replace(caller, has_fma_target=False))
    for array in dict.fromkeys(find_nodes(program, Array)):
        yield replace_equal(program, array,
                            replace(array, layout=Layout.FLAT, dominant_diagonal=False))
        yield replace_equal(program, array, replace(array, type=DOUBLE))
    for header in dict.fromkeys(find_nodes(program, Header)):
        for simplified in (replace(header, type=program.size_type, test="<",
                                   uses_pointer_counter=False, rotates_pointers=False),
                           replace(header, trim=None), replace(header, step=1, descending=False),
                           replace(header, lowers=(ZERO,), uppers=header.uppers[:1])):
            yield replace_equal(program, header, simplified)


def list_smaller_cases(case: Case) -> Iterator[Case]:
    yield replace(case, row_padding=0, overlap=None, allocation_fails=False)
    yield replace(case, slots_alias=False)
    for index, size in enumerate(case.sizes):
        for smaller in (min(size, 1), size // 2, size * 7 // 8):
            yield replace(case, sizes=(*case.sizes[:index], smaller, *case.sizes[index + 1:]))


def list_flag_removals(flags: tuple[str, ...]) -> list[tuple[str, ...]]:
    return [flags[:index] + flags[index + 1:] for index in range(len(flags))]


def list_candidates(batch: Batch) -> Iterator[Batch]:
    program, = batch.programs
    programs = [
        *(replace(program, body=body) for body in list_variants(program.body, list_smaller_parts)),
        *list_global_simplifications(program),
        *(replace(program, cases=(case,)) for case in list_smaller_cases(program.cases[0]))]
    yield from (replace(batch, tessera_flags=flags)
                for flags in list_flag_removals(batch.tessera_flags))
    yield from (replace(batch, flags=flags) for flags in list_flag_removals(batch.flags))
    if batch.cxx:
        yield replace(batch, cxx=False)
    yield from (replace(batch, programs=(smaller,)) for smaller in programs
                if smaller != program and find_nodes(smaller.body, Element))


def shrink_batch(batch: Batch, case: int, still_fails: Callable[[Batch], bool]) -> Batch:
    program, = batch.programs
    one_case = replace(batch, programs=(replace(program, cases=(program.cases[case],)),))
    if not still_fails(one_case):
        return batch
    batch, tried, position = one_case, {one_case}, 0
    while len(tried) < ATTEMPT_LIMIT:
        # Resuming at the last success avoids retrying the reductions that were rejected before it.
        untried = [(index, candidate) for index, candidate in enumerate(list_candidates(batch))
                   if candidate not in tried]
        untried.sort(key=lambda numbered: numbered[0] < position)
        for position, candidate in islice(untried, ATTEMPT_LIMIT - len(tried)):
            tried.add(candidate)
            if still_fails(candidate):
                batch = candidate
                break
        else:
            break
    return batch
