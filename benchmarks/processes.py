"""Runs each contender in a process of its own, so that its time and memory are its own too."""

import concurrent.futures
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from tfgraph.errors import InputError


class Usage(NamedTuple):
    seconds: float
    gigabytes: float
    output: str


def run(*command: object) -> Usage:
    """The wall time, peak memory and output of a whole process."""
    with tempfile.TemporaryFile("w+") as log:
        start = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        log.seek(0)
        if status:
            raise RuntimeError(f"{process.args} failed:\n{log.read()}")
        return Usage(seconds, usage.ru_maxrss * 1024 / 1e9, log.read())


def python(*arguments: object) -> Usage:
    return run(sys.executable, *arguments)


def tfgraph(*arguments: object) -> Usage:
    return python("-m", "tfgraph", *arguments)


def apart() -> concurrent.futures.Executor:
    """A new interpreter, which imports only what it is asked to run."""
    return concurrent.futures.ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


def call_apart(function: Callable[..., Any], *arguments: Any) -> Any:
    with apart() as process:
        return process.submit(function, *arguments).result()


def peak_gigabytes() -> float:
    """Of this process alone: `ru_maxrss` would start from its parent's."""
    with open("/proc/self/status") as file:
        return next(int(line.split()[1]) for line in file if line.startswith("VmHWM")) * 1024 / 1e9


def real_data(*parts: str) -> Path:
    if not os.environ.get("TFGRAPH_DATA"):
        raise InputError("set TFGRAPH_DATA to the folder of real data sets")
    return Path(os.environ["TFGRAPH_DATA"], *parts)
