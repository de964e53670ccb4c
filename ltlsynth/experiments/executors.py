"""Running jobs in local processes or on a Dask cluster. Outcomes come back as they finish."""

from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor, as_completed

import loky

from ltlsynth.errors import LtlSynthError, require_extra
from ltlsynth.experiments.jobs import Job, Outcome, perform

_ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
_CONNECT_SECONDS = 10


def locally(jobs: Sequence[Job], workers: int | None) -> Iterator[tuple[Job, Outcome]]:
    """Use that many processes, or one per core. If one dies, the job that kills it fails and the rest go on."""
    count, left = min(workers or loky.cpu_count(), len(jobs)), list(jobs)
    while left:
        done = set()
        for job, outcome in _in_pool(left, count):
            done.add(job.key)
            yield job, outcome
        left = [job for job in left if job.key not in done]
        suspects, left = left[:count], left[count:]  # these were running when the pool broke
        for job in suspects:
            yield from list(_in_pool([job], 1)) or [
                (job, Outcome(None, error="its process died, perhaps out of memory"))
            ]


def on_cluster(jobs: Sequence[Job], address: str) -> Iterator[tuple[Job, Outcome]]:
    """Use a Dask scheduler, which moves the jobs of a lost worker to the others."""
    distributed = require_extra("distributed", "cluster", "running on a cluster")
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise LtlSynthError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    with client:
        futures = {client.submit(perform, job, pure=False): job for job in jobs}
        for future in distributed.as_completed(list(futures), loop=client.loop):
            try:
                outcome = Outcome(*future.result())
            except Exception as error:
                outcome = Outcome(None, error=repr(error))
            yield futures.pop(future), outcome


def _in_pool(jobs: Sequence[Job], workers: int) -> Iterator[tuple[Job, Outcome]]:
    """The outcomes up to the death of a worker, if there is one."""
    pool = loky.ProcessPoolExecutor(workers, timeout=10, env=_ONE_THREAD)
    try:
        futures = {pool.submit(perform, job): job for job in jobs}
        for future in as_completed(futures):
            if not isinstance(future.exception(), BrokenExecutor):
                yield futures.pop(future), future.result()
    except BrokenExecutor:
        return
    finally:
        pool.shutdown(kill_workers=True)
