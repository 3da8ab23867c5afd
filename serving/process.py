"""`ra-capnet serve` in a process of its own."""

import re
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

_START_SECONDS = 600


class NotStartedError(RuntimeError):
    pass


class Started(NamedTuple):
    address: str
    rest_address: str
    process: subprocess.Popen[str]


@contextmanager
def server_process(models: Path, *options: str) -> Iterator[Started]:
    """On free loopback ports. It ends with the block, or with this process if that is killed."""
    command = [sys.executable, "-m", "ra_capnet_cli", "serve", f"--models={models}"]
    command += ["--port=0", "--rest-port=0", "--until-end-of-input", *options]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stderr=pipe, text=True, errors="replace") as server:
        patience = threading.Timer(_START_SECONDS, server.kill)
        patience.start()
        try:
            lines, last = server.stderr or (), deque[str](maxlen=2)
            for line in lines:
                if ready := re.fullmatch(r"Serving .* REST on (\S+) and gRPC on (\S+)\n", line):
                    break
                last.append(line.strip())
            else:
                raise NotStartedError(f"the server did not start: {'; '.join(last)}")
            patience.cancel()
            # A full pipe would stop the server.
            threading.Thread(target=deque, args=(lines, 0), daemon=True).start()
            yield Started(ready[2], ready[1], server)
        finally:
            patience.cancel()
            server.terminate()
            server.wait()
