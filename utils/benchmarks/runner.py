"""Builds programs with Tessera and its peers, and runs them."""
import os
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

PROGRAM_DIRECTORY = Path(__file__).parent
CLANG = "clang-22"
PEERS = ("Clang", "Polly", "Polly-stripmine", "GCC", "OpenBLAS")
CONDA_PACKAGES = ("openblas", "gcc_linux-64", "gxx_linux-64")
# These two variables would override OpenBLAS's kernel selection.
ENVIRONMENT = {name: value for name, value in os.environ.items()
               if name not in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
               } | {"OPENBLAS_NUM_THREADS": "1"}

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Measurement:
    extents: tuple[int, ...]
    bits: str
    seconds: float
    extra_kib: int


def print_progress(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def capture_output(command: Command, **variables: str) -> str:
    return subprocess.run(command, env=ENVIRONMENT | variables, check=True, text=True,
                          stdout=subprocess.PIPE).stdout


def measure_command(command: Command, **variables: str) -> Measurement:
    *extents, bits, seconds, extra_kib = capture_output(command, **variables).split()
    return Measurement(tuple(map(int, extents)), bits, float(seconds), int(extra_kib))


def measure_interleaved(commands: Mapping[str, Command], rounds: int,
                        **variables: str) -> dict[str, Measurement]:
    """Returns each command's fastest run. Interleaving the runs spreads noise evenly."""
    runs = [{name: measure_command(command, **variables) for name, command in commands.items()}
            for _ in range(rounds)]
    return {name: min((run[name] for run in runs), key=lambda measurement: measurement.seconds)
            for name in commands}


@dataclass
class Runner:
    tessera: list[str]
    flags: list[str]
    peers: list[str]
    rounds: int
    prefix: Path
    temporary_directory: Path

    @cached_property
    def conda(self) -> Path:
        if not self.prefix.exists():
            print_progress(f"Installing {', '.join(CONDA_PACKAGES)} into {self.prefix}")
            subprocess.run(["micromamba", "create", "-q", "-y", "-p", self.prefix,
                            "-c", "conda-forge", *CONDA_PACKAGES], check=True, stdout=sys.stderr)
        return self.prefix

    @cached_property
    def harness(self) -> Path:
        harness = self.temporary_directory / "harness.o"
        capture_output([CLANG, "-O2", "-c", PROGRAM_DIRECTORY / "harness.c", "-o", harness])
        return harness

    @property
    def compilers(self) -> list[str]:
        return [peer for peer in self.peers if peer != "OpenBLAS"] + ["Tessera"]

    @property
    def openblas_flags(self) -> list[str]:
        return [f"-I{self.conda}/include", f"-L{self.conda}/lib", f"-Wl,-rpath,{self.conda}/lib",
                "-lopenblas"]

    def get_driver_command(self, compiler: str) -> list[str]:
        if compiler == "Tessera":
            return [*self.tessera, "-Werror=pass-failed"]
        if compiler == "GCC":
            return [f"{self.conda}/bin/x86_64-conda-linux-gnu-gcc", "-w"]
        polly = ["-mllvm", "-polly"]
        flags: dict[str, list[str]] = {
            "Clang": [], "Polly": polly,
            "Polly-stripmine": [*polly, "-mllvm", "-polly-vectorizer=stripmine"]}
        return [CLANG, "-w", *flags[compiler]]

    def build_program(self, compiler: str, source: Path, binary: Path, flags: Sequence[str] = (),
                      linked: Command = ()) -> float:
        """Returns the seconds that compiling the source took."""
        driver, compiled = self.get_driver_command(compiler), binary.with_suffix(".o")
        start = time.perf_counter()
        capture_output([
            *driver, *self.flags, *flags, f"-I{PROGRAM_DIRECTORY}", "-c", source, "-o", compiled])
        seconds = time.perf_counter() - start
        capture_output([*driver, compiled, self.harness, *linked, "-lm", "-lstdc++", "-o", binary])
        return seconds

    def describe_environment(self) -> list[str]:
        processor = capture_output(["lscpu"],
                                   LC_ALL="C").partition("Model name:")[2].splitlines()[0]
        lines = [f"Processor: {processor.strip()}", f"Flags: `{' '.join(self.flags)}`"]
        for compiler in self.compilers:
            if not compiler.startswith("Polly"):
                banner = capture_output([self.get_driver_command(compiler)[0], "--version"])
                lines.append(f"{compiler}: {banner.splitlines()[0]}")
        if "OpenBLAS" in self.peers:
            version = self.temporary_directory / "openblas-version"
            capture_output([
                CLANG, PROGRAM_DIRECTORY / "products/openblas-version.c", *self.openblas_flags,
                "-o", version])
            lines.append(f"OpenBLAS, on one thread: {capture_output([version]).strip()}")
        return lines
