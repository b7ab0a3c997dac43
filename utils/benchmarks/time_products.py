"""Matrix products of many sizes, beside OpenBLAS."""
from dataclasses import dataclass
from math import prod
from pathlib import Path

from .runner import (CLANG, PROGRAM_DIRECTORY, Command, Runner, capture_output, measure_command,
                     measure_interleaved, print_progress)
from .table import Table

Size = tuple[int, ...]
SIZE_SETS = {
    "small": "32 33 48 63 64 100 127 128 150 200 37x190x75 200x40x120",
    "large": "500 512 777 1000 1024 1501 2048 3000 500x3000x1000 2500x600x1999 2000x2000x500",
}
SOURCE_DIRECTORY = PROGRAM_DIRECTORY / "products"


@dataclass(frozen=True)
class Variant:
    real: str
    cxx: bool
    automatic: bool


def parse_sizes(text: str) -> list[Size]:
    """Parses `text`: a key of SIZE_SETS, N, or MxNxP."""
    sizes = [tuple(map(int, word.split("x"))) for word in SIZE_SETS.get(text, text).split()]
    if any(len(size) not in (1, 3) or min(size) < 1 for size in sizes):
        raise ValueError(text)
    return [size * (3 // len(size)) for size in sizes]


def build_product(runner: Runner, compiler: str, source: str, real: str,
                  flags: list[str], libraries: Command = ()) -> tuple[Path, float]:
    main = runner.temporary_directory / f"main-{real}.o"
    capture_output([
        CLANG, "-O2", f"-DREAL={real}", f"-I{PROGRAM_DIRECTORY}", "-c", SOURCE_DIRECTORY / "main.c",
        "-o", main])
    binary = runner.temporary_directory / f"{compiler}-{Path(source).stem}-{real}"
    return binary, runner.build_program(compiler, SOURCE_DIRECTORY / source, binary,
                                        [f"-DREAL={real}", *flags], [main, *libraries])


def build_openblas(runner: Runner, real: str) -> Path:
    flags = runner.openblas_flags
    return build_product(runner, "Clang", "openblas.c", real, flags, flags)[0]


def make_product_command(binary: Path, size: Size, beta: float = 0) -> Command:
    return [binary, *map(str, size), str(beta)]


def run_products(runner: Runner, variant: Variant, sizes: list[Size], peer_limit: int) -> bool:
    """Returns whether every result is bitwise equal to Clang's."""
    mode_label = "`-fpolly`" if variant.automatic else "`#pragma tile`"
    table = Table(
        f"{variant.real} products in {'C++' if variant.cxx else 'C'} with {mode_label}, GFLOP/s",
        ["m x n x p", *runner.peers, "Tessera", "of OpenBLAS", "extra MiB", "bits"])
    print_progress(table.title)
    binaries, compile_times = {}, {}
    for compiler in runner.compilers:
        flags = ["-fpolly" if variant.automatic else "-DDIRECTED"] * (compiler == "Tessera")
        binaries[compiler], seconds = build_product(
            runner, compiler, "textbook.cpp" if variant.cxx else "textbook.c", variant.real, flags)
        compile_times[compiler] = f"{seconds:.2f}"
    table.add_row("compile time, s", compile_times)
    if "OpenBLAS" in runner.peers:
        binaries["OpenBLAS"] = build_openblas(runner, variant.real)
    blocked, _ = build_product(runner, "Clang", "blocked.c", variant.real, [])

    all_match = True
    for size in sizes:
        results = measure_interleaved(
            {
                name: make_product_command(binary, size) for name, binary in binaries.items()
                if name in ("Tessera", "OpenBLAS") or prod(size) <= peer_limit**3}, runner.rounds)
        tessera = results["Tessera"]
        bits_match = tessera.bits == (results.get("Clang")
                                      or measure_command(make_product_command(blocked, size))).bits
        all_match &= bits_match
        cells = {name: f"{2e-9 * prod(size) / result.seconds:.1f}"
                 for name, result in results.items()}
        if "OpenBLAS" in results:
            cells["of OpenBLAS"] = f"{results['OpenBLAS'].seconds / tessera.seconds:.0%}"
        table.add_row(
            " x ".join(map(str, size)), cells | {
                "extra MiB": f"{tessera.extra_kib / 1024:.1f}",
                "bits": "same" if bits_match else "WRONG"})
    table.print_markdown()
    return all_match
