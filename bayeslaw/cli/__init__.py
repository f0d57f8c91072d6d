"""The command line. A command's module, with its numerical libraries, is imported only when it runs."""

import _thread
import argparse
import atexit
import gc
import re
import sys
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager
from pkgutil import resolve_name

from bayeslaw.cli import arguments
from bayeslaw.cli.pipes import patient_streams
from bayeslaw.errors import BayeslawError, InputError

REFUSED, INTERRUPTED = 2, 130
# How the system's refusal of memory or of a thread reaches us through the loader, Python, Arrow and HDF5.
_EXHAUSTED = r"(?i)failed to map segment|(cannot|unable to) allocate|start new thread|launch worker thread"


def main(argv: Sequence[str] | None = None) -> int:
    """Exit status: 0; 2 for refused input or a failed write; 3 for no convergence; 130 after Ctrl-C."""
    args = arguments.parser().parse_args(argv)
    if argv is None:  # the process is ours, and searching the libraries' objects for cycles takes a second
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)
    if reconfigure := getattr(sys.stdout, "reconfigure", None):
        reconfigure(errors="backslashreplace")  # Greek letters, on a console that has none
    with patient_streams():
        return _run(args)


def _run(args: argparse.Namespace) -> int:
    try:
        with _sure_interrupts(), _executor(args.scheduler) as args.executor:
            status = resolve_name(args.run)(args) or 0
        sys.stdout.flush()
        return status
    except Exception as error:
        if _exhausted(error):
            cures = "raise the job's limits, take fewer --draws or --chains, or use --wls-only"
            print(f"bayeslaw: out of memory or threads; {cures}", file=sys.stderr)
        elif isinstance(error, BayeslawError | OSError):  # the latter from a library's files, on a full disk
            print(f"bayeslaw: {error}", file=sys.stderr)
        else:
            raise
        return REFUSED
    except KeyboardInterrupt:
        print("bayeslaw: stopped; finished work is kept, and the same command resumes", file=sys.stderr)
        return INTERRUPTED


def _exhausted(error: BaseException) -> bool:
    text = "" if isinstance(error, BayeslawError) else str(error)  # ours may quote a user's cell
    if isinstance(error, MemoryError) or re.search(_EXHAUSTED, text):
        return True
    return error.__context__ is not None and _exhausted(error.__context__)


@contextmanager
def _sure_interrupts() -> Iterator[None]:
    """Python discards a Ctrl-C that lands in a finaliser, and h5py runs many. This raises it again."""
    usual = sys.unraisablehook

    def again(lost: "sys.UnraisableHookArgs") -> None:
        if lost.exc_type is KeyboardInterrupt:
            threading.Timer(0.01, _thread.interrupt_main).start()  # at once, it would land in this hook
        else:
            usual(lost)

    sys.unraisablehook = again
    try:
        yield
    finally:
        sys.unraisablehook = usual


@contextmanager
def _executor(address: str | None) -> Iterator[Executor | None]:
    if address is None:
        yield None
        return
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError('--scheduler needs the dask extra: pip install ".[dask]"') from error
    try:
        client = Client(address, timeout=10)
    except (OSError, ValueError) as error:
        raise InputError(f"{address}: no Dask scheduler answers there ({error})") from error
    with client:
        yield client.get_executor(pure=False)
