"""Tests programs that are generated as text, one to a file. They are not shrunk."""
import argparse
import tempfile
from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from .check import DIAGNOSTIC, TestResult
from .print_batch import format_initializer
from .program import Batch
from .report import Statistics, format_commands
from .toolchain import (Toolchain, compile_file, get_source_name, make_tested_command,
                        normalize_message)


@dataclass(frozen=True)
class TextProgram:
    # Supplies the seed, the language and the flags.
    batch: Batch
    text: str
    # The program counts as transformed if a -Rpass remark contains this.
    expected_remark: str = ""
    has_dead_effects: bool = False

    def format_annotated_source(self, toolchain: Toolchain, title: str) -> str:
        return format_commands(toolchain, self.batch, title) + self.text


TextGenerator = Callable[[int], TextProgram]


def format_program_table(arrays: list[str], cases: list[str], checks_exceptions: bool = False,
                         errno_check: str = "CompareDomainError") -> list[str]:
    """Returns the lines that describe the function `NAME(entry)` to the harness."""
    return ["#ifdef REFERENCE", '#include "harness.h"', "ENTRY(tested_entry);",
            "const int program_count = 1;",
            "const struct Program programs[] = {{reference_entry, tested_entry,",
            f"{checks_exceptions:d}, 0, -1, {len(arrays)}, {format_initializer(*arrays)},",
            f"{len(cases)}, {{", *(f"{case}," for case in cases), f"}}, {errno_check}}}}};",
            "#endif", ""]


def test_seed(generate: TextGenerator, toolchain: Toolchain, failures: Path,
              seed: int) -> TestResult:
    program = generate(seed)
    batch = program.batch
    with tempfile.TemporaryDirectory() as directory:
        source = Path(directory, get_source_name(batch))
        source.write_text(program.text)
        compilation = compile_file(make_tested_command(toolchain.tessera, batch, source))
        failure = (toolchain.run(batch, source, batch.level).get(0) if compilation.has_object
                   else None)
        # Clang's optimizer removes dead operations with their status flags, and stores to
        # `restrict` arrays before a failing check. Keeping them is right too.
        if failure and program.has_dead_effects and not toolchain.run(batch, source, "-O0"):
            failure = None
        failure = failure or compilation.failure
    if failure:
        failures.mkdir(parents=True, exist_ok=True)
        path = failures / source.name
        path.write_text(program.format_annotated_source(toolchain, failure.symptom))
        print(f"{path}: {failure.symptom}", flush=True)
    test_result = TestResult(batch, compilation.seconds, failure=failure)
    for _, message, switch in DIAGNOSTIC.findall(compilation.diagnostics):
        if switch == "-Rpass=":
            test_result.transformed |= program.expected_remark in message
        else:
            test_result.rejections.append(normalize_message(message))
    return test_result


def test_text_programs(generate: TextGenerator, workers: Executor, toolchain: Toolchain,
                       options: argparse.Namespace) -> Statistics:
    statistics = Statistics()
    for test_result in workers.map(partial(test_seed, generate, toolchain, options.failures),
                                   options.seeds):
        statistics.add_result(test_result)
    return statistics
