"""Running `ra-capnet` as users do, and measuring it."""

import contextlib
import subprocess
import sys
import tempfile
import time
from typing import NamedTuple

import psutil


class Ran(NamedTuple):
    status: int
    output: str
    log: str
    seconds: float
    megabytes: float
    """The peak of all its processes together."""


def run(*arguments: object, allowed: tuple[int, ...] = (0,)) -> Ran:
    command = [sys.executable, "-m", "ra_capnet_cli", *map(str, arguments)]
    started, peak = time.perf_counter(), 0
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as log:
        with psutil.Popen(command, stdout=output, stderr=log) as process:
            while process.poll() is None:
                with contextlib.suppress(psutil.Error):
                    family = [process, *process.children(recursive=True)]
                    peak = max(peak, sum(each.memory_info().rss for each in family))
                with contextlib.suppress(subprocess.TimeoutExpired):
                    process.communicate(timeout=0.2)
        seconds = time.perf_counter() - started
        output.seek(0)
        log.seek(0)
        ran = Ran(process.returncode, output.read(), log.read(), seconds, peak / 1e6)
    if ran.status not in allowed:
        raise RuntimeError(ran.log)
    print(ran.log, file=sys.stderr, flush=True)
    return ran
