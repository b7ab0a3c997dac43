"""Generates programs and compiler flags from seeds."""
from dataclasses import replace
from enum import Enum, auto
from random import Random

from . import contractions, data_offsets, grids, hazards, solvers
from .builder import Builder, choose_weighted
from .c_types import INT, LONG, UINT, ULONG
from .cases import choose_cases, choose_wide_case
from .directives import DirectiveGenerator, add_bare_tiles
from .free_form import generate_free_form
from .mutate import mutate_body
from .program import Batch, Block, Decoding, Directive, Flattening, Program
from .tree import find_nodes

# Seeds with the same quotient by this share a language and flags, and so can share a file.
BATCH_SIZE = 10
FLATTENING_PROBABILITY = 0.15


class Hazard(Enum):
    """The class of compiler bug that a program targets, in addition to the general checks."""
    NONE = auto()
    ALIASING = auto()
    WRAP_AROUND = auto()
    ERRNO = auto()
    INLINING = auto()
    EXCEPTIONS = auto()
    MEMORY = auto()


BODY_CHANGES = {
    Hazard.WRAP_AROUND: hazards.add_hash,
    Hazard.ERRNO: hazards.add_errno,
    Hazard.INLINING: hazards.add_foldable_operation,
    Hazard.EXCEPTIONS: hazards.add_trapping_operation,
}

# Each kind of nest, with its weight under directives and in automatic mode.
KINDS = {
    generate_free_form: (50, 10),
    contractions.generate_product: (17, 26),
    contractions.generate_tensor: (4, 8),
    contractions.generate_convolution: (4, 7),
    contractions.generate_scattered_product: (1, 3),
    contractions.generate_matrix_vector: (3, 4),
    contractions.generate_pairwise_products: (1, 2),
    contractions.generate_complex_product: (1, 2),
    solvers.generate_lu: (1, 4),
    solvers.generate_two_factors: (0.5, 2),
    solvers.generate_elimination: (0.5, 2),
    solvers.generate_cholesky: (0.5, 3),
    solvers.generate_substitution: (2, 4),
    solvers.generate_orthogonalization: (0.5, 1.5),
    solvers.generate_row_recurrence: (2, 4),
    grids.generate_stencil: (5, 13),
    grids.generate_bounded_grid: (2, 6),
    grids.generate_neighbour_tables: (2, 8),
    grids.generate_shortest_paths: (1, 2.5),
    grids.generate_edit_distance: (1.5, 2.5),
    grids.generate_interval_table: (0.5, 1.5),
    grids.generate_transpose: (3, 3),
    grids.generate_column_statistics: (1, 2),
    grids.generate_scratch_row: (2, 3),
    grids.generate_passes: (3, 2),
    data_offsets.generate_sparse_product: (2, 3),
    data_offsets.generate_shifted_rows: (0.5, 3),
    data_offsets.generate_selected_neighbours: (2, 3),
}
# Kinds with a scalar or a scratch row that a compiler may expand.
BUFFERED_KINDS = {
    contractions.generate_pairwise_products: 5, contractions.generate_product: 2,
    contractions.generate_convolution: 0.5, grids.generate_scratch_row: 0.5, generate_free_form: 1}

# The probability that one flag of each group is chosen.
COMMON_FLAGS = {
    ("-march=native",): 0.6,
    ("-ffp-contract=off", "-fno-math-errno", "-fwrapv", "-fno-strict-aliasing", "-fPIC", "-g"): 0.2,
}
TESSERA_FLAGS = {
    ("-fno-polly-isolate-complete-tiles",): 0.08,
    ("-fno-polly-isolate-complete-tiles-2nd-level",): 0.08,
    ("-fno-polly-isolate-complete-register-tiles",): 0.08,
    tuple(f"-fpolly-isolate-complete-tile-dims={dims}" for dims in (1, 2)): 0.1,
    ("-fno-polly-register-tiling",): 0.15,
    tuple(f"-fpolly-pattern-matching-max-stack-array-size={size}" for size in (-1, 0, 512)): 0.3,
    tuple(f"-fpolly-allocator={name}" for name in ("malloc", "custom", "custom")): 0.35,
    tuple(f"-fpolly-target-vector-register-bitwidth={bits}" for bits in (128, 512)): 0.1,
    # Small caches give many blocks at the sizes that are run.
    ("-fpolly-target-1st-cache-level-size=4096",): 0.25,
    ("-fpolly-target-2nd-cache-level-size=32768",): 0.25,
}
AUTOMATIC_FLAGS = {
    ("-fpolly-default-tile-size=16", "-fpolly-tile-sizes=24,7,32"): 0.1,
    ("-fno-polly-pattern-matching-based-opts",): 0.07,
    # Plans that the cost model would decline must be right too.
    ("-fpolly-ignore-cost-model",): 0.08,
    ("-fpolly-parallel",): 0.08,
    ("-fpolly-dispatch",): 0.03,
}


def choose_hazard(random: Random, batch: Batch, inlines: bool) -> Hazard:
    if inlines:
        return Hazard.INLINING
    return choose_weighted(random, {
        Hazard.NONE: 72, Hazard.ALIASING: 10, Hazard.WRAP_AROUND: 6, Hazard.EXCEPTIONS: 8,
        # Without -fmath-errno, the value of errno after a call is unspecified.
        Hazard.ERRNO: 4 * ("-fno-math-errno" not in batch.flags),
        Hazard.MEMORY: 12 * ("-fpolly-allocator=custom" in batch.tessera_flags)})


def generate_body(builder: Builder, hazard: Hazard, automatic: bool) -> Block:
    kinds = (BUFFERED_KINDS if hazard is Hazard.MEMORY
             else {kind: weights[automatic] for kind, weights in KINDS.items()})
    body = choose_weighted(builder.random, kinds)(builder)
    while builder.sample_bool(0.4 if automatic else 0.2):
        body = mutate_body(builder, body)
    if hazard in BODY_CHANGES:
        body = BODY_CHANGES[hazard](builder, body)
    return body


def choose_flattening(random: Random, body: Block) -> Flattening | None:
    # Any directive but a bare `tile` refers to the loops that flattening removes.
    if random.random() >= FLATTENING_PROBABILITY or any(
            directive.name != "tile" or directive.sizes or directive.loops or directive.clauses
            for directive in find_nodes(body, Directive)):
        return None
    return Flattening(random.choice(list(Decoding)), random.choice((INT, INT, UINT, LONG, ULONG)),
                      max_depth=random.randint(2, 4), skipped_depth=int(random.random() < 0.2),
                      has_shares=random.random() < 0.35)


def generate_program(seed: int, automatic: bool, batch: Batch, inlines: bool) -> Program:
    """`batch` supplies the language and the flags."""
    random = Random(seed)
    hazard = choose_hazard(random, batch, inlines)
    builder = Builder(random, batch.cxx, floating=hazard in (Hazard.INLINING, Hazard.EXCEPTIONS))
    program = Program(seed, generate_body(builder, hazard, automatic), size_type=builder.size_type,
                      counters_escape=builder.sample_bool(0.12), restrict=builder.sample_bool(0.1),
                      has_errno_pointer=builder.sample_bool(0.4),
                      clamps_conversions=hazard is Hazard.EXCEPTIONS,
                      selects_flat_indices=builder.sample_bool(0.5),
                      loads_row_lengths=hazard is Hazard.NONE and builder.sample_bool(0.08))
    if hazard is not Hazard.MEMORY and builder.sample_bool(0.12):
        program = hazards.add_bounds_check(builder, program)
    if hazard is Hazard.ALIASING:
        program = hazards.add_indirection(builder, program)
    if not automatic:
        program = replace(program, body=add_bare_tiles(program.body) if hazard is Hazard.MEMORY
                          else DirectiveGenerator(random, program.body).add_directives())
    cases = choose_cases(random, program, 0.8 if hazard is Hazard.EXCEPTIONS else 0.15)
    if hazard is Hazard.MEMORY:
        cases += choose_wide_case(random, program)
    return replace(program, cases=cases,
                   caller=hazards.choose_caller(builder, cases) if inlines else None,
                   flattening=choose_flattening(random, program.body))


def choose_flags(random: Random, groups: dict[tuple[str, ...], float]) -> tuple[str, ...]:
    return tuple(random.choice(flags) for flags, probability in groups.items()
                 if random.random() < probability)


def generate_batch(seeds: range, automatic: bool) -> Batch:
    random = Random(f"flags {seeds[0] // BATCH_SIZE}")
    cxx = random.random() < 0.2
    level = choose_weighted(random, {"-O1": 3, "-O2": 4, "-O3": 3})
    flags = choose_flags(random, COMMON_FLAGS)
    tessera_flags = choose_flags(random, TESSERA_FLAGS)
    if automatic:
        tessera_flags = ("-fpolly", *tessera_flags, *choose_flags(random, AUTOMATIC_FLAGS))
    # Inlining is chosen for a whole batch, since it makes the reference slower to compile.
    inlines = random.random() < 0.1
    if inlines and "-fno-math-errno" not in flags and random.random() < 0.7:
        flags += ("-fno-math-errno",)
    batch = Batch((), cxx, level, flags, tessera_flags)
    return replace(batch, programs=tuple(generate_program(seed, automatic, batch, inlines)
                                         for seed in seeds))


def split_into_batches(seeds: range) -> list[range]:
    starts = range(seeds.start - seeds.start % BATCH_SIZE, seeds.stop, BATCH_SIZE)
    return [range(max(start, seeds.start), min(start + BATCH_SIZE, seeds.stop)) for start in starts]
