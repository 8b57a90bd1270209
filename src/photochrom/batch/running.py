"""Running jobs on this machine."""

import os
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

from photochrom.batch.jobs import Job, Outcome
from photochrom.batch.worker import Worker

_THREADS = 3
"""One photo being read, one with the model, one being written."""
_LARGE_FILE = 40_000_000
"""A film, or a file of more bytes, is worked on alone, to hold the memory down."""


def run_here(jobs: Sequence[Job], worker: Worker) -> Iterator[list[Outcome]]:
    """The outcomes of each job, in order."""
    if len(jobs) == 1:
        yield worker.run(jobs[0])
        return
    pending: deque[Future[list[Outcome]]] = deque()
    with ThreadPoolExecutor(_THREADS) as pool:
        for job in jobs:
            # In this thread, Ctrl-C stops a long job at once.
            alone = job.film or (
                os.path.isfile(job.source) and job.source.stat().st_size > _LARGE_FILE
            )
            while len(pending) >= (1 if alone else _THREADS):
                yield pending.popleft().result()
            if alone:
                yield worker.run(job)
            else:
                pending.append(pool.submit(worker.run, job))
        while pending:
            yield pending.popleft().result()
