"""Running independent jobs, on the local cores or on any executor, with progress and prompt Ctrl-C."""

import mmap
import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor, as_completed
from contextlib import ExitStack, contextmanager
from typing import Any

from threadpoolctl import threadpool_limits

_ROOM = 160 * 2**20  # bytes of address space: a thread's stack, and what malloc reserves for it
_job = threading.local()


class Threads(ThreadPoolExecutor):
    """A pool that raises where memory is short. Python waits for ever on a thread that dies as it starts."""

    def submit[T](self, function: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        try:
            mmap.mmap(-1, _ROOM).close()
        except OSError as error:
            raise MemoryError("no room for another thread") from error
        return super().submit(function, *args, **kwargs)


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def cores() -> int:
    """How many cores the running job may use."""
    return getattr(_job, "cores", None) or available_cores()


def tick(done: float) -> None:
    """Report the share of the running job that is done. Raises if the job is no longer wanted."""
    if report := getattr(_job, "report", None):
        report(done)


def run[T](
    function: Callable[..., T],
    jobs: Sequence[tuple],
    *,
    executor: Executor | None = None,
    progress: str | None = None,
) -> Iterator[tuple[int, T]]:
    """Yield each job's index and `function(*job)` as it completes. `progress` labels a bar.

    The default is a thread per core: the sampler and the kernels release the GIL, threads share the
    compiled code, and scripts need no main guard.
    """
    if not jobs:
        return
    stopped, shares = threading.Event(), [0.0] * len(jobs)
    with ExitStack() as stack:
        show = stack.enter_context(_bar(progress, len(jobs)))

        def reporter(index: int) -> Callable[[float], None]:
            def report(done: float) -> None:
                if stopped.is_set():
                    raise CancelledError
                shares[index] = max(shares[index], done)
                show(sum(shares))

            return report

        if executor is None:
            workers = min(len(jobs), cores())
            stack.enter_context(threadpool_limits(1))
            pool = stack.enter_context(Threads(workers))
            share = cores() // workers
            futures = {pool.submit(_call, function, job, share, reporter(i)): i for i, job in enumerate(jobs)}
        else:
            futures = {executor.submit(_call, function, job, 1, None): i for i, job in enumerate(jobs)}
        try:
            for future in as_completed(futures):
                index = futures.pop(future)
                reporter(index)(1.0)
                yield index, future.result()
        finally:
            stopped.set()
            for future in futures:
                future.cancel()


def _call[T](function: Callable[..., T], job: tuple, share: int, report: Any) -> T:
    _job.cores, _job.report = share, report
    # One BLAS thread: more would oversubscribe the cores, and sums would depend on the machine's load.
    with threadpool_limits(1):
        return function(*job)


@contextmanager
def _bar(label: str | None, total: int) -> Iterator[Callable[[float], None]]:
    if label is None:
        yield lambda done: None
        return
    from tqdm import tqdm

    hidden = not (sys.stderr.isatty() or "ipykernel" in sys.modules)
    layout = "{desc} {percentage:3.0f}% |{bar:30}| {elapsed}, about {remaining} left"
    options: dict[str, Any] = {"leave": False, "delay": 1, "miniters": 0, "smoothing": 0}
    over = threading.Event()
    with (
        tqdm(desc=label, total=total, disable=hidden, bar_format=layout, **options) as bar,
        Threads(1) as clock,
    ):

        def keep_time() -> None:  # a first run compiles for a while before any job reports
            while not over.wait(0.5):
                bar.update(0)

        clock.submit(keep_time)
        try:
            yield lambda done: bar.update(max(0, min(done, total) - bar.n))
        finally:
            over.set()
