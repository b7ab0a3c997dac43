"""Builds and runs a batch, and attributes failures and remarks to its programs."""
import re
import tempfile
from bisect import bisect_right
from dataclasses import dataclass, field, replace
from pathlib import Path

from .print_batch import print_batch
from .program import Batch, Program
from .toolchain import (SLOW_COMPILE_SECONDS, Compilation, Failure, FailureKind, Toolchain,
                        compile_file, normalize_message, get_source_name, make_tested_command)

# Gives the same bits as the higher levels, and compiles faster.
REFERENCE_LEVEL = "-O1"
DIAGNOSTIC = re.compile(r"^[^:\n]+:(\d+):\d+: (?:remark|warning): (.*) "
                        r"\[(-Rpass=|-Rpass-missed=|-Wpass-failed)", re.MULTILINE)


@dataclass
class TestResult:
    # The program alone, or its whole batch if it fails only there.
    batch: Batch
    compile_seconds: float
    transformed: bool = False
    rejections: list[str] = field(default_factory=list)
    failure: Failure | None = None


def compile_batch(toolchain: Toolchain, batch: Batch, text: str, directory: str) -> Compilation:
    path = Path(directory, get_source_name(batch))
    path.write_text(text)
    return compile_file(make_tested_command(toolchain.tessera, batch, path))


def measure_compile(toolchain: Toolchain, batch: Batch) -> float:
    with tempfile.TemporaryDirectory() as directory:
        return compile_batch(toolchain, batch, print_batch(batch).text, directory).seconds


def find_slow_programs(toolchain: Toolchain, batch: Batch, seconds: float) -> list[Program]:
    """Bisects a batch that compiles in `seconds`. Subtraction gives the second half's time."""
    if seconds <= SLOW_COMPILE_SECONDS:
        return []
    if len(batch.programs) == 1:
        return list(batch.programs)
    middle = len(batch.programs) // 2
    first, second = (replace(batch, programs=half)
                     for half in (batch.programs[:middle], batch.programs[middle:]))
    first_seconds = measure_compile(toolchain, first)
    return (find_slow_programs(toolchain, first, first_seconds)
            + find_slow_programs(toolchain, second, seconds - first_seconds))


def check_together(toolchain: Toolchain, batch: Batch, reference_level: str) -> list[TestResult]:
    """Tests `batch` as one file. A build failure is attributed to its first program."""
    source = print_batch(batch)
    with tempfile.TemporaryDirectory() as directory:
        compilation = compile_batch(toolchain, batch, source.text, directory)
        failures = ({0: compilation.failure}
                    if not compilation.has_object and compilation.failure else toolchain.run(
                        batch, Path(directory, get_source_name(batch)), reference_level))
    if compilation.has_object and compilation.failure:
        for program in find_slow_programs(toolchain, batch, compilation.seconds):
            failures.setdefault(batch.programs.index(program), compilation.failure)
    test_results = [
        TestResult(replace(batch, programs=(program,)), compilation.seconds / len(batch.programs),
                   failure=failures.get(index)) for index, program in enumerate(batch.programs)]
    for line, message, switch in DIAGNOSTIC.findall(compilation.diagnostics):
        test_result = test_results[bisect_right(source.first_lines, int(line)) - 1]
        if switch == "-Rpass=":
            test_result.transformed = True
        else:
            test_result.rejections.append(normalize_message(message))
    return test_results


def check_alone(toolchain: Toolchain, batch: Batch) -> TestResult:
    """Tests one program against Clang at identical flags, as Tessera guarantees."""
    return check_together(toolchain, batch, batch.level)[0]


def check_batch(toolchain: Toolchain, batch: Batch) -> list[TestResult]:
    # What Clang inlines, and so folds and fuses, depends on the level.
    inlines = any(program.caller for program in batch.programs)
    test_results = check_together(toolchain, batch, batch.level if inlines else REFERENCE_LEVEL)
    first = test_results[0].failure
    whole_file_failed = first is not None and first.case is None
    if not any(test_result.failure for test_result in test_results):
        return test_results
    only_slow = all(test_result.failure.kind is FailureKind.SLOW_COMPILE
                    for test_result in test_results if test_result.failure)
    test_results = [
        check_alone(toolchain, test_result.batch)
        if whole_file_failed or test_result.failure else test_result
        for test_result in test_results]
    if any(test_result.failure for test_result in test_results) or only_slow:
        return test_results
    for test_result, together in zip(test_results, check_together(toolchain, batch, batch.level)):
        if together.failure:
            test_result.batch, test_result.failure = batch, together.failure
    return test_results
