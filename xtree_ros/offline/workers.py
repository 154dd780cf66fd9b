"""Where the recordings of a run are processed: here, on this machine's cores, or on a cluster."""

from __future__ import annotations

import logging
import os
import signal
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec

from xtree_ros.offline.terminal import warn

LOOPBACK = "127.0.0.1"
CONNECT_SECONDS = 10
INSTALL = 'the packages that `pip install "dask[distributed]" cryptography` brings'
LOCAL_CONFIG = {
    "distributed.worker.profile.enabled": False,
    # Dask's own value makes malloc fetch fresh pages from the system for every frame.
    "distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": None,
}


@contextmanager
def workers(jobs: int | None, scheduler: str | None, recordings: int) -> Iterator[Executor]:
    """Yield an executor. With no `scheduler` it has `jobs` workers, or one for each core."""
    if not (find_spec("distributed") and (scheduler or find_spec("cryptography"))):
        if scheduler or min(jobs or 1, recordings) > 1:
            raise ValueError(f"{'--scheduler' if scheduler else '--jobs'} needs {INSTALL}")
        if not jobs and len(os.sched_getaffinity(0)) > 1:
            warn(f"using one core; to use all, install {INSTALL}")
        jobs = 1
    count = min(jobs or _usable_cores(), recordings)
    if count == 1 and not scheduler:
        with ThreadPoolExecutor(1, "encode") as executor:
            yield executor
        return

    import dask
    from distributed import Client, LocalCluster

    with ExitStack() as stack:
        if scheduler:
            try:
                client = Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
            except OSError as error:
                raise ValueError(f"no Dask scheduler answers at {scheduler} ({error})") from None
            stack.enter_context(client)
            if not client.nthreads():
                warn(f"the scheduler at {scheduler} has no workers yet; waiting for one")
        else:
            stack.enter_context(dask.config.set(LOCAL_CONFIG))
            cluster = LocalCluster(
                n_workers=count,
                threads_per_worker=1,
                memory_limit=0,
                security=True,  # keys for this run, or any user of the computer could send it code
                silence_logs=logging.CRITICAL,
                # Dask serves status pages even with no dashboard, by default on every interface.
                host=LOOPBACK,
                dashboard_address=f"{LOOPBACK}:0",
                worker_dashboard_address=f"{LOOPBACK}:0",
                scheduler_kwargs={"dashboard": False},
            )
            stack.enter_context(cluster)
            client = stack.enter_context(Client(cluster, set_as_default=False))
            client.run(_leave_signals_to_the_parent)
        yield client.get_executor(pure=False)


def _usable_cores() -> int:
    """Dask's count allows for a container's CPU quota."""
    from dask.system import cpu_count

    return cpu_count()


def _leave_signals_to_the_parent() -> None:
    """A terminal sends them to the workers too."""
    for number in (signal.SIGINT, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)
