"""Times Tessera beside Clang, Polly, GCC and OpenBLAS, and checks its bits against Clang's.

Markdown goes to standard output and progress to standard error. The exit status is 1 if any
result differs from Clang's, or if a nest of `calibrate` is slower than Clang's.
"""
import argparse
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from .calibration import run_calibration
from .runner import PEERS, Runner
from .time_products import SIZE_SETS, Variant, parse_sizes, run_products
from .time_workloads import build_workloads, find_workloads, run_workloads


def parse_arguments() -> argparse.Namespace:
    common = argparse.ArgumentParser(add_help=False)
    common.add_argument("--tessera", type=shlex.split, default="build/bin/tessera",
                        metavar="COMMAND", help="the compiler under test, with any extra flags")
    common.add_argument("--flags", type=shlex.split, default="-O3 -march=native",
                        help="for every compiler")
    common.add_argument("--peers", nargs="*", choices=PEERS, default=list(PEERS),
                        help="what to time beside Tessera")
    common.add_argument("--rounds", type=int, default=2,
                        help="interleaved runs of each program; the fastest counts")
    common.add_argument("--prefix", type=Path, default="build/peers",
                        help="conda-forge's OpenBLAS and GCC; installed there if it is missing")

    parser = argparse.ArgumentParser(description=__doc__)
    modes = parser.add_subparsers(dest="mode", required=True)
    products, workloads, calibrate = (
        modes.add_parser(name, parents=[common], help=summary,
                         formatter_class=argparse.ArgumentDefaultsHelpFormatter)
        for name, summary in (("products", "matrix products of many sizes, in GFLOP/s"),
                              ("workloads", "loop nests of many kinds, in milliseconds"),
                              ("calibrate", "generated nests, beside their estimated speedups")))
    products.add_argument("--sizes", nargs="+", type=parse_sizes, metavar="SIZE",
                          default=[parse_sizes(name) for name in SIZE_SETS],
                          help="small, large, N or MxNxP")
    products.add_argument("--types", nargs="+", choices=("double", "float"),
                          default=["double", "float"], help="element types")
    products.add_argument("--automatic", action="store_true", help="-fpolly and no directive")
    products.add_argument("--cxx", action="store_true", help="a C++ template over a matrix view")
    products.add_argument("--peer-limit", type=int, default=1024, metavar="N",
                          help="leave the other compilers out above the work of N x N x N")
    workloads.add_argument("patterns", nargs="*", default=["*"], help="programs' names, as globs")
    workloads.add_argument("--sizes", nargs="+", choices=("small", "large"),
                           default=["small", "large"], help="which of each program's sizes")
    workloads.add_argument("--chart", type=Path, metavar="SVG",
                           help="draw the speed-ups at the last of the sizes")
    calibrate.add_argument("--seeds", nargs=2, type=int, default=(0, 100), metavar=("FIRST", "END"),
                           help="from FIRST up to but not including END")
    calibrate.set_defaults(peers=["Clang"])
    options = parser.parse_args()
    if options.mode == "workloads" and not find_workloads(options.patterns):
        parser.error(f"no program matches {' '.join(options.patterns)}")
    return options


def run_benchmarks(runner: Runner, options: argparse.Namespace) -> list[bool]:
    print("\n".join(f"- {line}" for line in runner.describe_environment()), flush=True)
    if options.mode == "calibrate":
        return [run_calibration(runner, range(*options.seeds))]
    if options.mode == "products":
        sizes = [size for group in options.sizes for size in group]
        return [run_products(runner, Variant(real, options.cxx, options.automatic), sizes,
                             options.peer_limit) for real in options.types]
    sources = find_workloads(options.patterns)
    build_workloads(runner, sources)
    return [run_workloads(runner, sources, size, options.chart) for size in options.sizes]


def main() -> int:
    options = parse_arguments()
    with tempfile.TemporaryDirectory() as temporary_directory:
        runner = Runner(options.tessera, options.flags, options.peers, options.rounds,
                        options.prefix.resolve(), Path(temporary_directory))
        try:
            return int(not all(run_benchmarks(runner, options)))
        except (OSError, RuntimeError, subprocess.CalledProcessError) as error:
            sys.exit(f"benchmark: {error}")
