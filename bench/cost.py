"""What one command of an engine costs. Every process that is not a provider counts as the engine."""

import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from lab.engine import Engine

TICKS = os.sysconf("SC_CLK_TCK")
# Summing a large process's pages takes milliseconds.
SECONDS_PER_PSS = 0.25


@dataclass
class Cost:
    wall: float
    engine_cpu: float
    provider_cpu: float
    engine_mib: int
    tree_mib: int


def family(pid: int) -> Iterator[int]:
    """Reads only these processes' own files: a scan of all of /proc at each sample would disturb the measure."""
    yield pid
    with suppress(OSError):
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            for child in children.read_text().split():
                yield from family(int(child))


def pss_kib(pid: int) -> int:
    with suppress(OSError):
        if found := re.search(r"Pss:\s+(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text()):
            return int(found[1])
    return 0


def measure(engine: Engine, *words: str) -> Cost:
    return watch(lambda: engine.spawn(*words, stdout=subprocess.DEVNULL))


def watch(spawn: Callable[[], subprocess.Popen[Any]], expected: int = 0, pause: float = 0.01) -> Cost:
    """The total CPU time is exact; the providers' share and the peaks of memory are sampled."""
    provider_ticks: dict[int, int] = {}
    peak_kib = tree_kib = 0
    start = summed_at = time.monotonic()
    process = spawn()
    while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
        kib = 0
        for pid in family(process.pid):
            with suppress(OSError):
                name, stat = Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)
                if "(terraform-prov" in name:
                    provider_ticks[pid] = sum(map(int, stat.split()[11:13]))
                elif found := re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text()):
                    kib += int(found[1])
        peak_kib = max(peak_kib, kib)
        if time.monotonic() > summed_at + SECONDS_PER_PSS:
            tree_kib, summed_at = max(tree_kib, sum(map(pss_kib, family(process.pid)))), time.monotonic()
        time.sleep(pause)
    wall = time.monotonic() - start
    _, status, usage = ended
    if (code := os.waitstatus_to_exitcode(status)) != expected:
        sys.exit(f"{process.args!s} exited {code}, not {expected}")
    provider_cpu = sum(provider_ticks.values()) / TICKS
    engine_cpu = usage.ru_utime + usage.ru_stime - provider_cpu
    if engine_cpu <= 0:
        sys.exit(f"{process.args!s} did not wait for its child processes, so its CPU time is unknown")
    return Cost(wall, engine_cpu, provider_cpu, peak_kib // 1024, tree_kib // 1024)


def report(case: str, engines: list[str], run: Callable[[str], Iterator[tuple[str, Cost]]], as_json: bool) -> None:
    """Prints a row for each step that `run` makes with each engine."""
    for engine in engines:
        name = Path(engine).name
        for step, cost in run(str(Path(engine).resolve()) if "/" in engine else engine):
            row = (
                f"{case:16}{name:10}{step:9}{cost.wall:8.2f} s wall"
                f"{cost.engine_cpu:8.2f} s engine{cost.provider_cpu:7.2f} s providers{cost.engine_mib:6} MiB"
            )
            fields = {"case": case, "engine": name, "step": step} | asdict(cost)
            print(json.dumps(fields) if as_json else row, flush=True)
