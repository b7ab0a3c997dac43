"""Generates well-formed stacks of directives for a nest, most of them legal."""
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import count
from random import Random

from .builder import choose_weighted
from .program import Array, Block, Directive, Element, Header, Loop, Spelling
from .tree import (find_free_scalars, find_nodes, list_assignments, substitute_variable,
                   walk_statements)

TILE_SIZES = (1, 2, 3, 4, 4, 5, 7, 8, 8, 12, 16, 16, 24, 32, 32, 48, 64, 100, 256)
ATTEMPT_COUNT = 12


@dataclass(frozen=True)
class Level:
    """A loop that encloses the deepest statement, after the directives so far."""
    name: str | None
    # Whether it may carry a dependence.
    ordered: bool
    trips: int | None = None


Levels = list[Level]
# A directive, the levels after it, and whether it is likely to be legal.
Step = tuple[Directive, Levels, bool]


def find_deepest_paths(block: Block) -> list[list[Loop]]:
    paths = [[loop, *path] for loop in block if isinstance(loop, Loop)
             for path in find_deepest_paths(loop.body)] or [[]]
    depth = max(map(len, paths))
    return [path for path in paths if len(path) == depth]


def may_carry_dependence(loop: Loop) -> bool:
    targets = [store.target for store, _ in list_assignments(loop.body)]
    if any(scalar in targets for scalar in find_free_scalars(loop.body)):
        return True
    elements = find_nodes(loop.body, Element)
    return not all(
        any(all(element.subscripts[axis] == loop.header.index
                for element in elements if element.array == array) for axis in range(array.rank))
        for array in {target.array for target in targets if isinstance(target, Element)})


def may_fuse(first: Loop, second: Loop) -> bool:
    renamed = substitute_variable(second.body, second.header.counter, first.header.index)
    return not may_carry_dependence(Loop(first.header, first.body + renamed))


def get_constant_trip_count(header: Header) -> int | None:
    span = header.uppers[0] - header.lowers[0]
    is_constant = not span.terms and len(header.lowers + header.uppers) == 2 and not header.trim
    return span.constant if is_constant else None


def format_clause(name: str, *arguments: object) -> str:
    return f"{name}({', '.join(map(str, arguments))})"


def attach_directives(block: Block, stacks: dict[int, list[Directive]]) -> Block:
    """`stacks` is keyed by the id() of a loop, since two loops may compare equal."""
    return tuple(Loop(loop.header, attach_directives(loop.body, stacks),
                      tuple(stacks.get(id(loop), ()))) if isinstance(loop, Loop) else loop
                 for loop in block)


def add_bare_tiles(block: Block) -> Block:
    return attach_directives(
        block, {id(loop): [Directive("tile", spelling=Spelling.SHORT)] for loop in block})


class DirectiveGenerator:
    def __init__(self, random: Random, body: Block) -> None:
        self.random = random
        self.body = body
        # Whether to include a possibly illegal directive, which Tessera must then reject.
        self.allows_illegal = random.random() < 0.22
        self.fresh_names = (f"x{number}" for number in count(1))
        self.stacks: dict[int, list[Directive]] = {}
        self.packable: list[Array] = []
        # Whether a directive with no names reaches the levels below the first.
        self.has_unique_path = True

    def sample_bool(self, probability: float) -> bool:
        return self.random.random() < probability

    def add_directives(self) -> Block:
        if not (self.sample_bool(0.6) and self.try_fuse()):
            for loop in self.body:
                if isinstance(loop, Loop):
                    self.add_nest_directives(loop)
        return attach_directives(self.body, self.stacks)

    def add_directive(self, loop: Loop, directive: Directive) -> None:
        spellings = {Spelling.TESSERA: 5, Spelling.CLANG_LOOP: 3, Spelling.OPERATOR: 0.5}
        if directive.name in ("tile", "pack") and not directive.loops:
            spellings[Spelling.SHORT] = 10
        self.stacks.setdefault(id(loop), []).append(
            replace(directive, spelling=choose_weighted(self.random, spellings)))

    def name_by_id(self, loop: Loop) -> str:
        name = next(self.fresh_names)
        self.add_directive(loop, Directive(format_clause("id", name)))
        return name

    def choose_loop_name(self, loop: Loop) -> str | None:
        same_name_headers = [
            header for header in find_nodes(self.body, Header)
            if header.counter == loop.header.counter]
        if len(same_name_headers) == 1 and self.sample_bool(0.1):
            return self.name_by_id(loop)
        return loop.header.counter if len(set(same_name_headers)) == 1 else None

    def try_fuse(self) -> bool:
        blocks = [self.body, *(loop.body for loop, _ in walk_statements(self.body)
                               if isinstance(loop, Loop))]
        pairs = [(first, second) for block in blocks for first, second in zip(block, block[1:])
                 if isinstance(first, Loop) and isinstance(second, Loop)
                 and (self.allows_illegal or may_fuse(first, second))]
        if not pairs:
            return False
        first, second = self.random.choice(pairs)
        names = (self.name_by_id(first), self.name_by_id(second))
        clauses, levels = self.name_levels("fused_id", [Level(None, True)])
        self.add_directive(first, Directive("fuse", clauses, names))
        self.packable = self.find_arrays(first)
        if clauses and self.sample_bool(0.6):
            self.add_stack(first, levels, 1, by_name=True)
        return True

    def find_arrays(self, loop: Loop) -> list[Array]:
        return list(dict.fromkeys(find_nodes(loop.body, Array)))

    def add_nest_directives(self, outermost: Loop) -> None:
        if self.sample_bool(0.015):
            self.add_directive(outermost, Directive("keep"))
            return
        paths = find_deepest_paths((outermost,))
        path = self.random.choice(paths)
        self.has_unique_path = len({tuple(loop.header for loop in path) for path in paths}) == 1
        self.packable = self.find_arrays(path[-1])
        if self.sample_bool(0.14) and self.has_unique_path:
            self.add_directive(outermost, Directive("tile"))
            if self.packable and self.sample_bool(0.2):
                self.add_directive(outermost, Directive("pack", arrays=(self.packable[-1],)))
            return

        levels = [Level(self.choose_loop_name(loop), may_carry_dependence(loop),
                        get_constant_trip_count(loop.header)) for loop in path]
        splittable = [depth for depth, loop in enumerate(path) if len(loop.body) > 1]
        if splittable and self.sample_bool(0.15):
            depth = self.random.choice(splittable)
            self.add_fission(path[depth], levels[depth])
            return
        depths = {self.random.randrange(len(path)) if self.sample_bool(0.25) else 0}
        if self.sample_bool(0.1):
            depths.add(0)
        for depth in sorted(depths, reverse=True):
            height = choose_weighted(self.random,
                                     {1: 5, 2: 4, 3: 2, 4: 0.7}) if len(depths) == 1 else 1
            levels[depth:] = self.add_stack(path[depth], levels[depth:], height)

    def add_fission(self, loop: Loop, level: Level) -> None:
        if self.sample_bool(0.35):
            self.add_directive(loop, Directive("fission"))
            return
        split = format_clause("split_at", self.random.randrange(1, len(loop.body)))
        clauses, pieces = self.name_levels("fissioned_ids", [level, level])
        self.add_directive(loop, Directive("fission", (split, *clauses)))
        self.packable = []
        if clauses and self.sample_bool(0.6):
            self.add_stack(loop, [self.random.choice(pieces)], 1, by_name=True)

    def add_stack(self, loop: Loop, levels: Levels, height: int, by_name: bool = False) -> Levels:
        # Each directive's factory, minimum and maximum loop count, and weight.
        makers: dict[tuple[Callable[[Levels], Step | None], int, int],
                     float] = {(self.make_tile, 1, 4): 10, (self.make_interchange, 2, 5): 4,
                               (self.make_pack, 1, 1): 4, (self.make_reverse, 1, 1): 1.5,
                               (self.make_unroll, 1, 1): 1.5, (self.make_unroll_and_jam, 2, 4): 1.7,
                               (self.make_skew, 2, 2): 1.5, (self.make_parallelize, 1, 1): 0.8}
        seeks_illegal = self.allows_illegal
        for attempt in range(2 * ATTEMPT_COUNT * height):
            make, min_count, max_count = choose_weighted(self.random, makers)
            if height == 0 or not levels:
                break
            if len(levels) < min_count:
                continue
            length = max(
                self.random.randint(min_count, min(max_count, len(levels))) for _ in range(2))
            start = self.random.randint(0, len(levels) - length) if self.sample_bool(0.55) else 0
            band = levels[start:start + length]
            step = make(band)
            if step is None:
                continue
            directive, result, is_safe = step
            if (seeks_illegal and height == 1 and attempt < ATTEMPT_COUNT if is_safe
                    else not self.allows_illegal):
                continue
            takes_band = directive.name in ("tile", "interchange", "skew")
            names = [level.name for level in (band if takes_band else band[:1])]
            if (by_name or start or directive.name == "interchange" or self.sample_bool(0.3)
                    or length > 1 and not self.has_unique_path):
                if None in names:
                    continue
                directive = replace(directive, loops=tuple(map(str, names)))
            self.add_directive(loop, directive)
            seeks_illegal &= is_safe
            self.packable = [array for array in self.packable if array not in directive.arrays]
            levels = levels[:start] + result + levels[start + length:]
            by_name |= "full" in directive.clauses
            is_usually_last = directive.name.startswith(("unrolling", "parallelize"))
            height = 0 if is_usually_last and self.sample_bool(0.8) else height - 1
        return levels

    def name_levels(self, name: str, levels: Levels) -> tuple[tuple[str, ...], Levels]:
        """Returns an optional clause `name` that names the loops, and the new levels."""
        if self.sample_bool(0.25):
            return (), [replace(level, name=None) for level in levels]
        levels = [replace(level, name=next(self.fresh_names)) for level in levels]
        return (format_clause(name, *(level.name for level in levels)),), levels

    def make_tile(self, band: Levels) -> Step:
        sizes = tuple(self.random.choice(TILE_SIZES) for _ in band)
        floor_ids, floors = self.name_levels("floor_ids",
                                             [replace(level, trips=None) for level in band])
        tile_ids, tiles = self.name_levels(
            "tile_ids", [replace(level, trips=size) for level, size in zip(band, sizes)])
        peel = ("peel(rectangular)",) * self.sample_bool(0.08)
        return (Directive("tile", floor_ids + tile_ids + peel, sizes=sizes), floors + tiles,
                sum(level.ordered for level in band) <= 1)

    def make_interchange(self, band: Levels) -> Step | None:
        order = self.random.sample(band, len(band))
        if order == band:
            return None
        clauses, result = self.name_levels("permuted_ids",
                                           order) if self.sample_bool(0.4) else ((), order)
        permutation = format_clause("permutation", *(level.name for level in order))
        return (Directive("interchange", (permutation, *clauses)), result,
                [level for level in order if level.ordered]
                == [level for level in band if level.ordered])

    def make_pack(self, band: Levels) -> Step | None:
        if not self.packable:
            return None
        arrays = self.random.sample(self.packable, self.random.randint(1, len(self.packable[:2])))
        clauses = (("allocate(malloc)",) * self.sample_bool(0.2) +
                   (format_clause("align", self.random.choice((16, 64, 256, 4096))),)
                   * self.sample_bool(0.2))
        return Directive("pack", clauses, arrays=tuple(arrays)), band, True

    def make_reverse(self, band: Levels) -> Step:
        clauses, result = self.name_levels("reversed_id", band)
        return Directive("reverse", clauses), result, not band[0].ordered

    def make_unroll(self, band: Levels, name: str = "unrolling") -> Step:
        level, *inner = band
        if level.trips is not None and level.trips <= 8 and self.sample_bool(0.6):
            return Directive(name, ("full",)), inner, True
        clauses, result = self.name_levels("unrolled_ids", [replace(level, trips=None)])
        factor = format_clause("factor", self.random.choice((1, 2, 2, 3, 4, 4, 8)))
        return Directive(name, (factor, *clauses)), result + inner, True

    def make_unroll_and_jam(self, band: Levels) -> Step:
        directive, result, _ = self.make_unroll(band, "unrollingandjam")
        return directive, result, not band[0].ordered

    def make_skew(self, band: Levels) -> Step:
        outer, inner = band
        clauses, result = self.name_levels("skewed_id", [replace(inner, trips=None)])
        # Skewing is what makes two ordered loops tileable, so count only one of them.
        outer = replace(outer, ordered=outer.ordered and not inner.ordered)
        factor = format_clause("factor", self.random.choice((1, 1, 2, 3)))
        return Directive("skew", (factor, *clauses)), [outer, *result], True

    def make_parallelize(self, band: Levels) -> Step:
        return (Directive("parallelize_thread"), [replace(band[0], name=None)],
                not band[0].ordered)
