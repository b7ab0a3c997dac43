"""Chooses the sizes and the memory layouts of a program's calls."""
from collections.abc import Iterable
from dataclasses import replace
from itertools import combinations, permutations
from math import prod
from random import Random

from .affine import Affine
from .memory import Shape, find_shapes, may_overlap
from .program import SIZE_NAMES, Case, Directive, Layout, Overlap, Program
from .ranges import count_iterations, compute_trip_bounds
from .tree import list_assignments, find_nodes

VECTOR_SIZES = (4, 8, 16, 24, 32, 48, 64)
MEDIUM_WORK = 100_000
LARGE_WORK = 1_000_000
# A 4-byte element for each pair of these exceeds the limit of 16 MiB.
WIDE_SIZES = range(2060, 2200)
WIDE_WORK = 50_000_000


def list_trip_bounds(program: Program) -> list[list[Affine]]:
    return [
        compute_trip_bounds(scope)
        for scope in {scope for _, scope in list_assignments(program.body)}]


def count_elements(shapes: dict[str, Shape], sizes: dict[str, int]) -> int:
    return sum(prod(max(1, extent.evaluate(sizes)) for extent in shape.extents)
               for shape in shapes.values())


def choose_hash_seed(random: Random) -> int:
    """Returns a value in the range of a valid size, or just below a wrap-around point."""
    if random.random() < 0.7:
        return random.getrandbits(random.choice((8, 32, 41, 47, 47, 64)))
    return (1 << random.choice((32, 48, 63, 64, 64))) - random.randint(1, 40)


def choose_cases(random: Random, program: Program, positive_share: float) -> tuple[Case, ...]:
    shapes = find_shapes(program.body)
    trips = list_trip_bounds(program)
    edges = [size for directive in find_nodes(program.body, Directive) for size in directive.sizes]
    # A fixed array is as wide as its widest case in every case.
    has_fixed = any(shape.array.layout is Layout.FIXED for shape in shapes.values())
    # Filling and comparing an element costs several times as much as an iteration.
    element_cost = random.choice((1, 4, 4, 4, 4, 4, 4, 4))

    def estimate_work(sizes: list[int]) -> int:
        values = dict(zip(SIZE_NAMES, sizes))
        return max(element_cost * count_elements(shapes, values),
                   *(count_iterations(nest, values) for nest in trips))

    def fit_to_budget(budget: int, requested_sizes: Iterable[int]) -> list[int]:
        sizes = list(requested_sizes)
        while max(sizes) > 1 and estimate_work(sizes) > budget:
            sizes = [max(min(size, 1), size * 4 // 5) for size in sizes]
        return sizes

    def choose_boundary_size() -> int:
        edge = random.choice(edges if edges and random.random() < 0.6 else VECTOR_SIZES)
        return edge * random.choice((1, 1, 2, 3)) + random.choice((-1, 0, 1))

    large = fit_to_budget(LARGE_WORK, (random.randint(500, 1100) for _ in SIZE_NAMES))
    unbalanced = fit_to_budget(LARGE_WORK // 2, random.sample(
        [random.randint(300, 1500), *(random.randint(3, 40) for _ in SIZE_NAMES[1:])], 4))
    medium = [
        fit_to_budget(MEDIUM_WORK, (choose_boundary_size() for _ in SIZE_NAMES)) for _ in range(3)]
    with_zero = [random.choice((0, 0, 1, 5, 33)) for _ in SIZE_NAMES]
    tiny = [random.choice((1, 1, 2, 3)) for _ in SIZE_NAMES]
    small = [random.randint(1, 12) for _ in SIZE_NAMES]
    overlapping = [fit_to_budget(MEDIUM_WORK, large)] * 2

    cases = []
    for sizes in (with_zero, tiny, small, *medium, unbalanced, large, *overlapping):
        if has_fixed:
            sizes = [min(pair) for pair in zip(sizes, large)]
        cases.append(Case(tuple(sizes), random.choice((0, 0, 1, 3, 8)), random.random() < 0.6,
                          positive_inputs=random.random() < positive_share,
                          hash_seed=choose_hash_seed(random), slots_alias=random.random() < 0.5))
    for index in range(-len(overlapping), 0):
        cases[index] = add_runtime_check_failure(random, cases[index], shapes, program.restrict)
    return tuple(cases)


def choose_wide_case(random: Random, program: Program) -> tuple[Case, ...]:
    """At most one case, with two sizes so large that a buffer over both exceeds the limit."""
    shapes = find_shapes(program.body)
    if any(shape.array.layout is Layout.FIXED for shape in shapes.values()):
        return ()
    trips = list_trip_bounds(program)
    narrow_size = random.choice((4, 8, 9))
    # The first pair is usually that of the two outermost loops.
    for pair in combinations(SIZE_NAMES, 2):
        case = Case(tuple(random.choice(WIDE_SIZES) if name in pair else narrow_size
                          for name in SIZE_NAMES))
        if (max(count_iterations(nest, case.values) for nest in trips) <= WIDE_WORK
                and count_elements(shapes, case.values) <= 2 * WIDE_SIZES.stop ** 2):
            return (case,)
    return ()


def add_runtime_check_failure(random: Random, case: Case, shapes: dict[str, Shape],
                              restrict: bool) -> Case:
    """Adds overlapping arrays, overlapping rows or an allocation failure to `case`."""
    pairs = [(base.array.name, alias.array.name) for base, alias in permutations(shapes.values(), 2)
             if (base.written or alias.written) and may_overlap(base, alias)]
    if pairs and not restrict and random.random() < 0.7:
        offset = random.choice((0, 1, 1, 2, 7, case.sizes[1]))
        return replace(case, overlap=Overlap(*random.choice(pairs), offset, random.random() < 0.4))
    if random.random() < 0.6:
        return replace(case, row_padding=random.choice((-1, -2, -10_000)))
    return replace(case, allocation_fails=True)
