"""Times typical loop nests, with and without directives."""
from fnmatch import fnmatch
from pathlib import Path
from statistics import geometric_mean

from .runner import (PROGRAM_DIRECTORY, Command, Runner, measure_command, measure_interleaved,
                     print_progress)
from .chart import draw_chart
from .time_products import build_openblas, make_product_command
from .table import Table

# The element type and the beta of the GEMM that does the same work.
PLAIN_PRODUCTS = {
    "contraction-flat": ("double", 0), "contraction-vla": ("float", 0.5),
    "contraction-class": ("double", 1), "contraction-row-pointers": ("double", 0),
    "product-planned": ("float", 0), "product-sizes": ("double", 1),
    "recipe-named-loops": ("double", 1),
}


def find_workloads(patterns: list[str]) -> list[Path]:
    return [source for directory in ("workloads", "directed")
            for source in sorted((PROGRAM_DIRECTORY / directory).iterdir())
            if any(fnmatch(source.stem, pattern) for pattern in patterns)]


def get_binary_path(runner: Runner, source: Path, compiler: str) -> Path:
    return runner.temporary_directory / f"{compiler}-{source.stem}"


def build_workloads(runner: Runner, sources: list[Path]) -> None:
    table = Table("Compile time, s", ["program", *runner.compilers])
    print_progress(table.title)
    for source in sources:
        automatic = source.parent.name == "workloads"
        # Clang's build is the reference for the bits even when it is not timed.
        seconds = {
            compiler: runner.build_program(compiler, source,
                                           get_binary_path(runner, source, compiler), ["-fpolly"] *
                                           (automatic and compiler == "Tessera"))
            for compiler in dict.fromkeys(["Clang", *runner.compilers])}
        table.add_row(source.stem, {name: f"{seconds[name]:.2f}" for name in runner.compilers})
    table.print_markdown()


def run_workloads(runner: Runner, sources: list[Path], size: str, chart: Path | None) -> bool:
    """Returns whether every result is bitwise equal to Clang's."""
    table = Table(f"{size.capitalize()} sizes, ms",
                  ["program", *runner.peers, "Tessera", "speed-up", "of OpenBLAS", "bits"])
    print_progress(table.title)
    all_match = True
    speed_ups = {}
    for source in sources:
        reference = measure_command([get_binary_path(runner, source, "Clang")], WORKLOAD_SIZE=size)
        commands: dict[str, Command] = {compiler: [get_binary_path(runner, source, compiler)]
                                        for compiler in runner.compilers}
        if source.stem in PLAIN_PRODUCTS and "OpenBLAS" in runner.peers:
            real, beta = PLAIN_PRODUCTS[source.stem]
            commands["OpenBLAS"] = make_product_command(build_openblas(runner, real),
                                                        reference.extents, beta)
        results = measure_interleaved(commands, runner.rounds, WORKLOAD_SIZE=size)
        cells = {name: f"{1e3 * result.seconds:.4g}" for name, result in results.items()}
        tessera = results.pop("Tessera")
        if openblas := results.pop("OpenBLAS", None):
            cells["of OpenBLAS"] = f"{openblas.seconds / tessera.seconds:.0%}"
        speed_ups[source.stem] = (min(peer.seconds for peer in (reference, *results.values()))
                                  / tessera.seconds)
        bits_match = tessera.bits == reference.bits
        all_match &= bits_match
        table.add_row(
            source.stem, cells | {
                "speed-up": f"{speed_ups[source.stem]:.2f}",
                "bits": "same" if bits_match else "WRONG"})
    table.add_row("geometric mean", {"speed-up": f"{geometric_mean(speed_ups.values()):.2f}"})
    table.print_markdown()
    if chart:
        draw_chart(speed_ups, f"Speed-up over the fastest other compiler, {size} sizes", chart)
    return all_match
