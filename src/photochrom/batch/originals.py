"""Remembering where the original of each output lies, for a later review.

Outputs are passed on to others, so they hold only a hash of that path. The table that turns the
hash back into the path stays in the user's own data folder. It is a cache: any run fills it again.
"""

import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from photochrom.batch.jobs import Job, path_between, text_digest
from photochrom.controls.looks import data_folder


def remember_originals(jobs: Iterable[Job]) -> None:
    paths = (path_between(job.output.parent, job.source) for job in jobs if not job.problem)
    rows = [(text_digest(path), os.fsencode(path)) for path in paths]
    with suppress(OSError, sqlite3.Error), _table() as table:
        table.executemany("INSERT OR IGNORE INTO paths VALUES (?, ?)", rows)


def original_at(origin: str, folder: Path) -> Path | None:
    """Where the original of an output in `folder` lay, by the `Origin` in its stamp."""
    with suppress(OSError, sqlite3.Error), _table() as table:
        for (path,) in table.execute("SELECT path FROM paths WHERE origin = ?", [origin]):
            return Path(os.path.normpath(folder.resolve() / os.fsdecode(path)))
    return None


@contextmanager
def _table() -> Iterator[sqlite3.Connection]:
    data_folder().mkdir(0o700, parents=True, exist_ok=True)
    with closing(sqlite3.connect(data_folder() / "originals.sqlite")) as table, table:
        table.execute("CREATE TABLE IF NOT EXISTS paths (origin TEXT PRIMARY KEY, path BLOB)")
        yield table
