"""Runs steps one after another, each with a time limit and a log, and ends with a summary.

A step is a command. It passes by exiting with 0, and says that it cannot run here by exiting with `NOT_RUN`.
The lines of its output that start with `HIGHLIGHT` are repeated in the summary.
"""

import argparse
import contextlib
import enum
import os
import signal
import subprocess
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

NOT_RUN = 77
HIGHLIGHT = "> "

# This leaves half a minute of ten for starting up and for the summary.
DEFAULT_SECONDS = 570
# The summary must stay short, since often only the end of a remote command's output comes back.
MOST_LINES, MOST_COLUMNS = 8, 160
MOST_LOG_CHARACTERS = 200_000


@dataclass(frozen=True)
class Step:
    name: str
    seconds: float
    purpose: str
    command: Sequence[str]


class Status(enum.Enum):
    PASSED = "passed"
    FAILED = "FAILED"
    TIMED_OUT = "TIMED OUT"
    NOT_RUN = "not run"


@dataclass(frozen=True)
class Outcome:
    name: str
    status: Status
    seconds: float = 0
    remarks: Sequence[str] = ()
    log: str = field(default="", repr=False)

    def row(self) -> str:
        return f"{self.name:<18}{self.status.value:<11}{self.seconds:5.0f} s"


@contextlib.contextmanager
def interrupts_delayed() -> Iterator[None]:
    """Holds back Ctrl-C and SIGTERM until the block ends. Unlike a signal mask, no child inherits this."""
    arrived: list[int] = []
    handlers = {
        number: signal.signal(number, lambda number, _: arrived.append(number))
        for number in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if arrived:
            signal.raise_signal(arrived[0])


def end_group(process: subprocess.Popen[bytes]) -> None:
    with contextlib.suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    # A process that is stuck in the GPU's driver may take long to die, and must not hold up the rest.
    with contextlib.suppress(subprocess.TimeoutExpired):
        process.wait(2)


def run_step(step: Step, seconds: float, log_file: Path, environment: Mapping[str, str]) -> Outcome:
    """Runs a step in a process group of its own, all of which is ended afterwards."""
    start = time.monotonic()
    code = None
    with contextlib.ExitStack() as cleanup, contextlib.suppress(subprocess.TimeoutExpired):
        # An interrupt between starting the process and arranging its end would leave it running.
        with interrupts_delayed(), log_file.open("wb") as file:
            process = subprocess.Popen(
                step.command,
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=file,
                env={**environment, "PYTHONUNBUFFERED": "1"},
                start_new_session=True,
            )
            cleanup.callback(end_group, process)
        code = process.wait(seconds)

    status = {None: Status.TIMED_OUT, 0: Status.PASSED, NOT_RUN: Status.NOT_RUN}.get(code, Status.FAILED)
    log = log_file.read_text(errors="replace")
    lines = log.splitlines()
    remarks = [line.removeprefix(HIGHLIGHT) for line in lines if line.startswith(HIGHLIGHT)]
    if status != Status.PASSED and not remarks:
        remarks = lines[-4:]
    if code is None:
        remarks.insert(0, f"it was stopped after {seconds:.3g} s; its own limit is {step.seconds:g} s")
    elif code < 0:
        remarks.insert(0, f"it was ended by signal {-code}")
    return Outcome(step.name, status, time.monotonic() - start, remarks, log)


def summarise(title: str, outcomes: Sequence[Outcome]) -> str:
    lines = []
    for outcome in outcomes:
        if outcome.remarks:
            lines.append(f"{outcome.name}:")
        lines += [f"  {remark[:MOST_COLUMNS]}" for remark in outcome.remarks[:MOST_LINES]]
        if len(outcome.remarks) > MOST_LINES:
            lines.append(f"  and {len(outcome.remarks) - MOST_LINES} more lines in the log")
    counts = Counter(outcome.status for outcome in outcomes)
    totals = ", ".join(f"{counts[status]} {status.value.lower()}" for status in Status)
    return "\n".join([*lines, "", title, *(outcome.row() for outcome in outcomes), totals, ""])


def write_report(path: Path, title: str, outcomes: Sequence[Outcome]) -> None:
    """Replaces the one file that has the summary and every log, of which a long one loses its middle."""
    text, half = summarise(title, outcomes), MOST_LOG_CHARACTERS // 2
    for outcome in outcomes:
        log = outcome.log
        if log:
            text += f"\n==== {outcome.name} ====\n"
            text += log if len(log) <= 2 * half else f"{log[:half]}\n[...]\n{log[-half:]}"
    partial = path.with_name(path.name + ".partial")
    partial.write_text(text)
    partial.replace(path)


def exit_status(outcomes: Sequence[Outcome]) -> int:
    statuses = {outcome.status for outcome in outcomes}
    return 1 if statuses & {Status.FAILED, Status.TIMED_OUT} else 3 if Status.NOT_RUN in statuses else 0


def parse(steps: Sequence[Step], arguments: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="run.sh [cpu]",
        epilog="The status is 1 if a step failed or timed out, else 3 if one did not run, and else 0.",
    )
    parser.add_argument("names", nargs="*", metavar="STEP", help="the steps to run, in order (default: all)")
    parser.add_argument("--list", action="store_true", help="list the steps and their time limits")
    parser.add_argument("--skip", action="append", default=[], metavar="STEP", help="leave a step out")
    parser.add_argument("--seconds", type=float, default=DEFAULT_SECONDS, help="the limit for the whole run")
    parser.add_argument("--patience", type=float, default=1, help="multiply each step's limit by this")
    parser.add_argument("--logs", type=Path, default=Path("logs"), help="the folder for each step's log")
    parser.add_argument(
        "--report", type=Path, help="one file for the summary and all logs (default: in LOGS)"
    )
    options = parser.parse_intermixed_args(arguments)
    known = [step.name for step in steps]
    for name in *options.names, *options.skip:
        if name not in known:
            parser.error(f"there is no step {name}; the steps are {', '.join(known)}")
    if not (options.seconds > 0 and options.patience > 0):
        parser.error("--seconds and --patience must be above 0")
    options.names = [name for name in dict.fromkeys(options.names or known) if name not in options.skip]
    if not options.names:
        parser.error("no step is left to run")
    return options


def main(title: str, steps: Sequence[Step], arguments: Sequence[str], environment: Mapping[str, str]) -> int:
    """Runs the steps that the command line chooses, and returns the exit status."""
    options = parse(steps, arguments)
    by_name = {step.name: step for step in steps}
    chosen = [by_name[name] for name in options.names]
    if options.list:
        print(*(f"{step.name:<18}{step.seconds:4.0f} s  {step.purpose}" for step in chosen), sep="\n")
        return 0

    report = options.report or options.logs / "report.txt"
    for folder in options.logs, report.parent:
        folder.mkdir(parents=True, exist_ok=True)
    log_files = [options.logs / f"{step.name}.log" for step in chosen]
    for file in log_files:
        file.unlink(missing_ok=True)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    deadline = time.monotonic() + options.seconds
    outcomes = [Outcome(step.name, Status.NOT_RUN, remarks=["the run ended first"]) for step in chosen]
    with contextlib.suppress(KeyboardInterrupt):
        for index, step in enumerate(chosen):
            # The report is always up to date, in case the machine goes away.
            write_report(report, title, outcomes)
            seconds = min(step.seconds * options.patience, deadline - time.monotonic())
            if seconds <= 0:
                break
            outcomes[index] = run_step(step, seconds, log_files[index], environment)
            print(outcomes[index].row(), flush=True)
    write_report(report, title, outcomes)
    print(f"\nThe logs are in {options.logs}, and all together in {report}.\n")
    print(summarise(title, outcomes), end="", flush=True)
    return exit_status(outcomes)
