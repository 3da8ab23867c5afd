"""A bounded queue of requests, run together as they fit."""

import threading
import time
from collections import deque
from collections.abc import Mapping
from concurrent.futures import Future
from dataclasses import dataclass, field

import grpc
import numpy as np
import tensorflow as tf

from serving.metrics import Metrics
from serving.protocol import MAX_REQUEST_BYTES, ServerError, invalid
from serving.session_model import SessionModel

# One batch is tokenised, on a single core, while another is in the model.
_WORKERS = 2
# Two smaller batches side by side cost far more than one of twice the size.
_WORTH_A_SECOND_WORKER = 16
_MAX_QUEUED_BYTES = 4 * MAX_REQUEST_BYTES
# Its outputs are padded to the longest sentence, so others' requests would change their shape.
_NEVER_BATCHED = "explain"

Arrays = Mapping[str, np.ndarray]


@dataclass(eq=False)
class Task:
    model: SessionModel
    signature: str
    inputs: Arrays
    rows: int
    size: int
    """In bytes."""
    deadline: float
    """On the monotonic clock."""
    result: Future[Arrays] = field(default_factory=Future)


class Batcher:
    """A batch is whatever arrived while the model was busy; an idle server waits for none."""

    def __init__(self, *, max_batch: int, max_queue: int, metrics: Metrics) -> None:
        self.max_batch = max_batch
        self.max_queue = max_queue
        self.metrics = metrics
        self._queue: deque[Task] = deque()
        self._queued_bytes = 0
        self._changed = threading.Condition()
        self._stopped = False
        self._small_running = 0
        self._worth_a_second = min(_WORTH_A_SECOND_WORKER, max_batch)
        metrics.queued.set_function(lambda: len(self._queue))
        self._workers = [threading.Thread(target=self._work, daemon=True) for _ in range(_WORKERS)]

    def start(self) -> None:
        for worker in self._workers:
            worker.start()

    def run(self, task: Task) -> Arrays:
        with self._changed:
            is_full = self._queued_bytes + task.size > _MAX_QUEUED_BYTES
            if self._stopped or is_full or len(self._queue) >= self.max_queue:
                raise ServerError("The request queue is full", grpc.StatusCode.UNAVAILABLE)
            self._queue.append(task)
            self._queued_bytes += task.size
            if self._may_start():
                self._changed.notify()
        try:
            return task.result.result(_seconds_until(task.deadline))
        except TimeoutError:
            with self._changed:
                if task in self._queue:
                    self._take(task)
            raise _too_late() from None

    def stop(self) -> None:
        with self._changed:
            self._stopped = True
            while self._queue:
                stopping = ServerError("The server is stopping", grpc.StatusCode.UNAVAILABLE)
                self._take(self._queue[0]).result.set_exception(stopping)
            self._changed.notify_all()

    def _work(self) -> None:
        while not self._stopped:
            self._run_next()

    def _run_next(self) -> None:
        with self._changed:
            self._changed.wait_for(self._may_start)
            batch = self._take_batch()
            is_small = sum(task.rows for task in batch) < self.max_batch
            self._small_running += is_small
        self._run_batch(batch)
        with self._changed:
            self._small_running -= is_small
            self._changed.notify()

    def _may_start(self) -> bool:
        enough = self._worth_a_second if self._small_running else 0
        is_worth_it = bool(self._queue) and sum(task.rows for task in self._queue) >= enough
        return is_worth_it or self._stopped

    def _take_batch(self) -> list[Task]:
        if not self._queue:
            return []
        first = self._take(self._queue[0])
        batch, room = [first], self.max_batch - first.rows
        for task in () if first.signature == _NEVER_BATCHED else list(self._queue):
            alike = (task.model, task.signature) == (first.model, first.signature)
            if alike and task.rows <= room:
                batch.append(self._take(task))
                room -= task.rows
        return batch

    def _take(self, task: Task) -> Task:
        self._queue.remove(task)
        self._queued_bytes -= task.size
        return task

    def _run_batch(self, batch: list[Task]) -> None:
        if not batch:
            return
        first = batch[0]
        try:
            inputs = {
                name: np.concatenate([t.inputs[name] for t in batch]) for name in first.inputs
            }
            seconds = _seconds_until(max(task.deadline for task in batch))
            outputs = first.model.run(first.signature, inputs, seconds)
        except Exception as error:  # Whatever it is, the callers must hear of it.
            if len(batch) == 1:
                first.result.set_exception(_as_status(error))
                return
            # One request's fault must not fail the others.
            for task in batch:
                self._run_batch([task])
            return
        start = 0
        for task in batch:
            rows = slice(start, start + task.rows)
            task.result.set_result({name: values[rows] for name, values in outputs.items()})
            start = rows.stop
        self.metrics.batch_rows.observe(start)


def _seconds_until(deadline: float) -> float:
    return max(deadline - time.monotonic(), 1e-3)


def _too_late() -> ServerError:
    return ServerError("The deadline passed", grpc.StatusCode.DEADLINE_EXCEEDED)


def _as_status(error: Exception) -> ServerError:
    cause = getattr(error, "message", str(error)).split("\n\nOriginal")[0][-1000:]
    if isinstance(error, UnicodeDecodeError):
        # TensorFlow quotes a broken Example in its error, and then cannot read the error.
        return invalid("could not parse an input as an Example")
    if isinstance(error, tf.errors.OpError):
        code = next(code for code in grpc.StatusCode if code.value[0] == error.error_code)
        return ServerError(cause, code)
    return ServerError(cause, grpc.StatusCode.INTERNAL)
