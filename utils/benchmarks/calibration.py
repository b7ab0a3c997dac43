"""Compares the cost model's estimates and choices with the times of generated nests."""
from collections.abc import Iterable
from math import exp, log
from statistics import geometric_mean, median

from .calibration_nests import NestGenerator
from .runner import PROGRAM_DIRECTORY, Runner, capture_output, measure_interleaved
from .table import Table

# The cost model's medium size is "small" here.
SIZES = ("6", "12", "25", "small", "90", "large")
SECONDS_PER_RUN = "0.004"
# The clock does not resolve a smaller difference.
TIMER_RESOLUTION_SECONDS = 20e-9
MIN_RATIO = 0.9
MISSED_GAIN = 1.5
FORCED_FLAGS = ("-fpolly", "-fpolly-ignore-cost-model")


def measure_speedups(commands: dict[str, list[str]], rounds: int, size: str) -> dict[str, float]:
    """Returns each command's speedup over Clang's. Repeats a loss, as it may be noise."""
    for round_count in (rounds, 4 * rounds):
        runs = measure_interleaved(commands, round_count, WORKLOAD_SIZE=size,
                                   WORKLOAD_SECONDS=SECONDS_PER_RUN)
        if len({run.bits for run in runs.values()}) > 1:
            raise RuntimeError(f"the builds of {commands['Clang'][0]} differ at size {size}")
        reference = runs["Clang"].seconds
        speedups = {name: 1 if abs(reference - run.seconds) < TIMER_RESOLUTION_SECONDS
                    else reference / run.seconds for name, run in runs.items()}
        if speedups["default"] >= MIN_RATIO:
            break
    return speedups


def find_estimate(dump: str) -> tuple[str, float] | None:
    """Returns the innermost chosen strategy of a dump, and its estimate at the medium size."""
    lines = [line.strip() for line in dump.splitlines()]
    for line in reversed(lines):
        if line[0].isdigit() and (decision := line.split(maxsplit=2)[2]) in lines:
            return decision.split()[0], float(line.split()[0])
    return None


def format_ratios(ratios: Iterable[float]) -> str:
    return " ".join(f"{ratio:5.2f}" for ratio in ratios)


def run_calibration(runner: Runner, seeds: range) -> bool:
    """Returns whether no nest is slower than Clang's."""
    table = Table(f"Speedups over Clang at sizes {', '.join(SIZES)}",
                  ("seed", "strategy", "estimate", "forced", "default"))
    directory = runner.temporary_directory
    builds = {"Clang": ("Clang", ()), "default": ("Tessera", ("-fpolly",)),
              "forced": ("Tessera", FORCED_FLAGS)}
    measured: list[dict[str, float]] = []
    errors: list[float] = []
    for seed in seeds:
        source = directory / f"seed-{seed}.c"
        source.write_text(NestGenerator(seed).format_program())
        estimate = find_estimate(capture_output([
            *runner.tessera, *runner.flags, *FORCED_FLAGS, "-fpolly-dump=costs",
            "-fpolly-dump=decisions", f"-I{PROGRAM_DIRECTORY}", "-Xclang", "-emit-llvm-only", "-c",
            source, "-o", "/dev/null"]))
        if not estimate:
            continue
        commands = {name: [str(directory / f"seed-{seed}-{name}")] for name in builds}
        for name, (compiler, flags) in builds.items():
            runner.build_program(compiler, source, directory / commands[name][0], flags)
        speedups = {size: measure_speedups(commands, runner.rounds, size) for size in SIZES}
        measured += speedups.values()
        errors.append(abs(log(estimate[1] / speedups["small"]["forced"])))
        table.add_row(str(seed), {
            "strategy": estimate[0], "estimate": f"{estimate[1]:.2f}",
            **{name: format_ratios(row[name] for row in speedups.values())
               for name in ("forced", "default")}})
    table.print_markdown()
    loss_count = sum(row["default"] < MIN_RATIO for row in measured)
    print(f"\n- {len(errors)} nests, {len(measured)} measurements",
          f"- median error of an estimate: a factor of {exp(median(errors)):.2f}",
          *(f"- {name}: {geometric_mean(row[name] for row in measured):.2f}x (geometric mean), "
            f"{sum(row[name] < MIN_RATIO for row in measured)} below {MIN_RATIO}"
            for name in ("forced", "default")),
          f"- missed gains of {MISSED_GAIN}x or more: "
          f"{sum(row['forced'] >= MISSED_GAIN * row['default'] for row in measured)}", sep="\n")
    return not loss_count
