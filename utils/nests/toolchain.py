"""Compiles, links and runs one generated file."""
import os
import re
import resource
import signal
import subprocess
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from .guarantees import THREAD_COUNT
from .program import Batch

PACKAGE = Path(__file__).parent
CLANG = "clang-22"
# Processor time, so that a busy machine does not fail a compile.
SLOW_COMPILE_SECONDS = 5
COMPILE_TIMEOUT_SECONDS = 30


class FailureKind(Enum):
    WRONG_RESULT = "wrong results"
    CRASH = "crashes"
    COMPILE_ERROR = "compile errors"
    SLOW_COMPILE = f"compiles over {SLOW_COMPILE_SECONDS} s"
    INVALID_PROGRAM = "invalid programs (the tester's fault)"


@dataclass(frozen=True)
class Failure:
    kind: FailureKind
    # Stays the same while a program shrinks.
    symptom: str
    case: int | None = None


@dataclass(frozen=True)
class Compilation:
    diagnostics: str
    seconds: float
    failure: Failure | None
    # Whether the object is usable, as it is after a compile that is only slow.
    has_object: bool


def get_child_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def normalize_message(message: str) -> str:
    """Replaces the names and numbers in `message` with placeholders."""
    return re.sub(r"\d+", "N", re.sub(r"'[^']*'", "'_'", message))


def compile_file(command: list[str]) -> Compilation:
    start = get_child_seconds()
    result = subprocess.run(["prlimit", f"--cpu={COMPILE_TIMEOUT_SECONDS}", "--core=0", *command],
                            stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, errors="replace")
    seconds = get_child_seconds() - start
    error = re.search(r"error: (.*)", result.stderr)
    failure = None
    if result.returncode and seconds < COMPILE_TIMEOUT_SECONDS - 1:
        crashed = (result.returncode != 1 or "Stack dump" in result.stderr
                   or "error in backend" in result.stderr)
        failure = (Failure(FailureKind.COMPILE_ERROR, normalize_message(error[1]))
                   if error and not crashed else Failure(FailureKind.CRASH, "the compiler crashed"))
    elif "a bug in Tessera" in result.stderr:
        failure = Failure(FailureKind.CRASH, "the analysis failed")
    elif seconds > SLOW_COMPILE_SECONDS:
        failure = Failure(FailureKind.SLOW_COMPILE, "the compile was slow")
    has_object = not result.returncode and not (failure and failure.kind is FailureKind.CRASH)
    return Compilation(result.stderr, seconds, failure, has_object)


def build_harness(directory: Path) -> Path:
    harness = directory / "harness.o"
    subprocess.run([CLANG, "-O2", "-c", PACKAGE / "harness.c", "-o", harness], check=True)
    return harness


def get_source_name(batch: Batch) -> str:
    return f"seed-{batch.programs[0].seed}.{'cpp' if batch.cxx else 'c'}"


def make_tested_command(tessera: tuple[str, ...], batch: Batch, source: Path) -> list[str]:
    return [*tessera, batch.level, *batch.flags, *batch.tessera_flags, "-Rpass=tessera",
            "-Rpass-missed=tessera", "-fno-caret-diagnostics", "-fno-crash-diagnostics",
            "-c", str(source), "-o", str(source.with_name("tested.o"))]


def make_reference_command(batch: Batch, source: Path, level: str) -> list[str]:
    return [CLANG, level, *batch.flags, "-w", "-DREFERENCE", f"-I{PACKAGE}",
            "-c", str(source), "-o", str(source.with_name("reference.o"))]


def make_link_command(directory: Path, harness: Path) -> list[str]:
    return [CLANG, "-fuse-ld=lld", str(harness), str(directory / "reference.o"),
            str(directory / "tested.o"), "-Wl,--as-needed", "-fopenmp", "-lm",
            "-o", str(directory / "compare")]


@dataclass(frozen=True)
class Toolchain:
    tessera: tuple[str, ...]
    harness: Path

    def run(self, batch: Batch, source: Path, reference_level: str) -> dict[int, Failure]:
        """Checks the tested object against a reference. Keys are indices into `batch.programs`."""
        if failure := compile_file(make_reference_command(batch, source, reference_level)).failure:
            if failure.kind is not FailureKind.SLOW_COMPILE:
                return {0: Failure(FailureKind.INVALID_PROGRAM, failure.symptom)}
        if failure := compile_file(make_link_command(source.parent, self.harness)).failure:
            return {0: failure}
        failures: dict[int, Failure] = {}
        while outcome := run_until_failure(source.with_name("compare"),
                                           max(failures, default=-1) + 1):
            failures[outcome[0]] = outcome[1]
        return failures


def run_until_failure(binary: Path, first: int) -> tuple[int, Failure] | None:
    # Spin-waiting threads would take processor time from the other workers.
    environment = os.environ | {"OMP_NUM_THREADS": str(THREAD_COUNT),
                                "OMP_WAIT_POLICY": "passive"}
    # Buffers that a flag keeps on the stack may be large.
    result = subprocess.run(["prlimit", "--stack=1000000000", "--core=0", binary, str(first)],
                            capture_output=True, text=True, env=environment)
    if result.returncode == 0:
        return None
    program, case, side = re.findall(r"program (\d+) case (\d+) (\w+)", result.stdout)[-1]
    if result.returncode < 0:
        kind = FailureKind.CRASH
        symptom = f"the program got {signal.Signals(-result.returncode).name}"
    else:
        kind = FailureKind.WRONG_RESULT
        symptom = re.sub(r"element -?\d+ of array \d+", "an array", result.stdout.splitlines()[-1])
    return int(program), Failure(kind if side == "tested" else FailureKind.INVALID_PROGRAM, symptom,
                                 int(case))
