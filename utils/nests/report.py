"""Aggregates test results, and saves failures as source files with their build commands."""
import shlex
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from .check import TestResult
from .print_batch import print_batch
from .program import Batch
from .toolchain import (PACKAGE, Failure, FailureKind, Toolchain, get_source_name,
                        make_link_command, make_reference_command, make_tested_command)

MAX_REASON_COUNT = 12


@dataclass
class Statistics:
    programs: int = 0
    transformed: int = 0
    rejected: int = 0
    compile_seconds: float = 0
    reasons: Counter[str] = field(default_factory=Counter)
    # An example seed for each reason.
    examples: dict[str, int] = field(default_factory=dict)
    failure_counts: Counter[FailureKind] = field(default_factory=Counter)

    def add_result(self, test_result: TestResult) -> None:
        self.programs += 1
        self.transformed += test_result.transformed
        self.rejected += bool(test_result.rejections)
        self.compile_seconds += test_result.compile_seconds
        for reason in test_result.rejections[:1]:
            self.reasons[reason] += 1
            self.examples.setdefault(reason, test_result.batch.programs[0].seed)
        if test_result.failure:
            self.failure_counts[test_result.failure.kind] += 1

    def format_progress(self) -> str:
        return (f"{self.programs} programs, {self.transformed} transformed, "
                f"{self.failure_counts.total()} failed")

    def format_summary(self) -> str:
        counts = {"programs": self.programs, "transformed": self.transformed,
                  "with a rejection": self.rejected,
                  **{kind.value: self.failure_counts[kind] for kind in FailureKind},
                  "ms to compile one, on average": 1000 * self.compile_seconds / self.programs}
        lines = [f"{count:7.0f} {name}" for name, count in counts.items()]
        if self.reasons:
            lines += ["", "The most common reasons for rejection:"]
            lines += [f"{count:7} {reason} (seed {self.examples[reason]})"
                      for reason, count in self.reasons.most_common(MAX_REASON_COUNT)]
        return "\n".join(lines)


def format_commands(toolchain: Toolchain, batch: Batch, title: str) -> str:
    """Returns comments with `title` and the commands that build and run `batch`."""
    source = Path(get_source_name(batch))
    commands = (make_tested_command(toolchain.tessera, batch, source),
                make_reference_command(batch, source, batch.level),
                make_link_command(Path(), PACKAGE / "harness.c"), ["./compare"])
    return "".join(f"// {line}\n" for line in (title, *map(shlex.join, commands)))


def format_annotated_source(toolchain: Toolchain, batch: Batch, title: str) -> str:
    return format_commands(toolchain, batch, title) + print_batch(batch).text


def save_failure(toolchain: Toolchain, batch: Batch, failure: Failure, directory: Path) -> Path:
    directory.mkdir(parents=True, exist_ok=True)
    path = directory / get_source_name(batch)
    path.write_text(format_annotated_source(toolchain, batch, failure.symptom))
    return path
