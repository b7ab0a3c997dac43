"""Builds random loop nests with Tessera and with Clang, and compares their results bit for bit.

A seed always gives the same program and flags. The exit status is 1 if any program fails.
"""
import argparse
import tempfile
import time
from concurrent.futures import Executor, ProcessPoolExecutor, as_completed
from functools import partial
from math import inf
from pathlib import Path

from .generate import generate_batch, split_into_batches
from .check import TestResult, check_batch, check_alone
from .divergent import generate_divergent
from .hand_optimized import generate_hand_optimized
from .options import create_common_parser
from .program import Batch
from .report import Statistics, format_annotated_source, save_failure
from .shrink import shrink_batch
from .text_programs import test_text_programs
from .toolchain import Failure, FailureKind, Toolchain, build_harness

PROGRESS_SECONDS = 15


def parse_arguments() -> argparse.Namespace:
    parser = create_common_parser(__doc__)
    parser.add_argument("--automatic", action="store_true", help="-fpolly and no directives")
    modes = parser.add_mutually_exclusive_group()
    modes.add_argument("--hand-optimized", action="store_true",
                       help="unrolled, strip-mined, narrow and complex products instead")
    modes.add_argument("--divergent", action="store_true",
                       help="counted loops around arbitrary control flow instead")
    parser.add_argument("--time-limit", type=float, default=inf, metavar="SECONDS",
                        help="start no more programs after this long")
    parser.add_argument("--shrink", type=int, default=2, metavar="COUNT",
                        help="how many failures to shrink, different symptoms first")
    parser.add_argument("--transformed", type=float, default=0, metavar="PERCENT",
                        help="fail unless this share of the programs is transformed")
    parser.add_argument("--print", action="store_true", help="print the programs and stop")
    return parser.parse_args()


def test_seeds(toolchain: Toolchain, automatic: bool, deadline: float,
               seeds: range) -> list[TestResult]:
    if time.monotonic() > deadline:
        return []
    return check_batch(toolchain, generate_batch(seeds, automatic))


def test_all(workers: Executor, toolchain: Toolchain,
             options: argparse.Namespace) -> tuple[Statistics, list[tuple[Batch, Failure]]]:
    statistics, failures = Statistics(), []
    start = last_progress = time.monotonic()
    test = partial(test_seeds, toolchain, options.automatic, start + options.time_limit)
    for test_results in workers.map(test, split_into_batches(options.seeds)):
        for test_result in test_results:
            statistics.add_result(test_result)
            if test_result.failure:
                failures.append((test_result.batch, test_result.failure))
                path = save_failure(toolchain, test_result.batch, test_result.failure,
                                    options.failures)
                print(f"{path}: {test_result.failure.symptom}", flush=True)
        if time.monotonic() > last_progress + PROGRESS_SECONDS:
            last_progress = time.monotonic()
            print(f"{last_progress - start:.0f} s: {statistics.format_progress()}", flush=True)
    return statistics, failures


def shrink_and_save(toolchain: Toolchain, batch: Batch, failure: Failure, directory: Path) -> Path:
    def still_fails(candidate: Batch) -> bool:
        new = check_alone(toolchain, candidate).failure
        return new is not None and (new.kind, new.symptom) == (failure.kind, failure.symptom)

    return save_failure(toolchain, shrink_batch(batch, failure.case or 0, still_fails), failure,
                        directory)


def select_shrinkable(failures: list[tuple[Batch, Failure]]) -> list[tuple[Batch, Failure]]:
    """Orders the first failure of each symptom first. Omits slow compiles and whole batches."""
    single = [(batch, failure) for batch, failure in failures
              if len(batch.programs) == 1 and failure.kind is not FailureKind.SLOW_COMPILE]
    symptoms = [failure.symptom for _, failure in single]
    order = sorted(range(len(single)), key=lambda index: symptoms.index(symptoms[index]) != index)
    return [single[index] for index in order]


def main() -> int:
    options = parse_arguments()
    generate_text = (generate_divergent if options.divergent
                     else generate_hand_optimized if options.hand_optimized else None)
    with tempfile.TemporaryDirectory() as directory, ProcessPoolExecutor(options.jobs) as workers:
        toolchain = Toolchain(options.tessera, build_harness(Path(directory)))
        if options.print and generate_text:
            for seed in options.seeds:
                print(generate_text(seed).format_annotated_source(toolchain, f"Seed {seed}"))
            return 0
        if options.print:
            for seeds in split_into_batches(options.seeds):
                batch = generate_batch(seeds, options.automatic)
                print(format_annotated_source(toolchain, batch,
                                              f"Seeds {seeds.start}:{seeds.stop}"))
            return 0
        statistics, failures = (
            (test_text_programs(generate_text, workers, toolchain, options), []) if generate_text
            else test_all(workers, toolchain, options))
        print(statistics.format_summary(), flush=True)
        for shrunk in as_completed(
                workers.submit(shrink_and_save, toolchain, batch, failure, options.failures)
                for batch, failure in select_shrinkable(failures)[:options.shrink]):
            print(f"Shrunk {shrunk.result()}", flush=True)
    return int(bool(statistics.failure_counts)
               or 100 * statistics.transformed < options.transformed * statistics.programs)
