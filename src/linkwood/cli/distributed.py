"""`--scheduler` and `--workers`: the flags, and the connection that they ask for."""

import logging
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from .._runtime.cluster import local_cluster, require_dask
from .messages import say
from .options import AT_LEAST_ONE, RESOURCES

FLAGS = ("--scheduler", "--workers")
_PATIENCE = 5  # seconds, for a scheduler to answer


@Parameter(name="*", group=RESOURCES)
@dataclass(frozen=True)
class Distribution:
    scheduler: str | None = None
    """Run on the Dask cluster at this address. FILE and -o are then folders of Parquet files."""
    workers: Annotated[int | None, Parameter(validator=AT_LEAST_ONE)] = None
    """The same, on this many processes that are started here, each with --jobs threads."""

    def is_wanted(self, file: Path) -> bool:
        """Also refuse what is wrong with these flags, before anything is read."""
        if self.scheduler is None and self.workers is None:
            if file.is_dir():
                raise ValueError(
                    f"{str(file)!r} is a folder. Parquet files in one are clustered together with "
                    "--workers N or --scheduler ADDRESS"
                )
            return False
        if self.scheduler is not None and self.workers is not None:
            raise ValueError("give either --scheduler or --workers, not both")
        if self.scheduler is not None and not self.scheduler.strip():
            raise ValueError("--scheduler needs an address, such as tcp://host:8786")
        require_dask()
        return True

    @contextmanager
    def client(self, threads: int | None) -> Iterator[Any]:
        """Yield None if none is wanted. `threads` are each local worker's, counted as `n_jobs`."""
        if self.scheduler is None and self.workers is None:
            yield None
            return
        from .._runtime.run import Run

        distributed = require_dask()
        with ExitStack() as stack:
            if self.workers is None:
                self.check_scheduler()
                client = stack.enter_context(
                    distributed.Client(self.scheduler, set_as_default=False)
                )
                if not client.nthreads():
                    say("The scheduler has no workers yet. Waiting for some.")
            else:
                if threads is None or threads < 0:
                    threads = max(Run(threads).threads // self.workers, 1)
                with _ctrl_c_held_back():
                    cluster = stack.enter_context(local_cluster(self.workers, threads))
                client = stack.enter_context(distributed.Client(cluster, set_as_default=False))
            try:
                yield client
            except KeyboardInterrupt:
                # It would print a traceback for each result that Dask was waiting for.
                logging.getLogger("asyncio").setLevel(logging.CRITICAL)
                raise
            except distributed.KilledWorker as error:
                raise MemoryError(
                    "one task ended every worker that took it, most likely for want of memory: "
                    "give the workers more, or write the files in smaller row groups"
                ) from error

    def check_scheduler(self) -> None:
        """Knock first: a client would wait for ever at a port that accepts and stays silent."""
        if self.scheduler is None:
            return
        import asyncio

        distributed = require_dask()

        async def knock() -> None:
            security = distributed.Security().get_connection_args("client")
            connecting = distributed.connect(self.scheduler, _PATIENCE, **security)
            await (await asyncio.wait_for(connecting, _PATIENCE)).close()

        try:
            asyncio.run(knock())
        except OSError as error:
            raise OSError(f"no Dask scheduler answers at {self.scheduler!r}") from error
        except ValueError as error:
            raise ValueError(f"--scheduler {self.scheduler!r} is no address: {error}") from error


@contextmanager
def _ctrl_c_held_back() -> Iterator[None]:
    """Processes that start within this never hear Ctrl-C, and leave it to us to end them quietly.

    A terminal sends it to all of them. One that comes meanwhile is answered afterwards.
    """
    if sys.platform == "win32" or threading.current_thread() is not threading.main_thread():
        yield
        return
    from multiprocessing import resource_tracker

    resource_tracker.ensure_running()  # whose start would lift the mask
    heard = []
    handler = signal.signal(signal.SIGINT, lambda *_: heard.append(True))
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        signal.signal(signal.SIGINT, handler)
    if heard:
        raise KeyboardInterrupt
