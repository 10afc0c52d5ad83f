"""Work on all cores. Kernels, NumPy and Polars release the GIL, so threads are enough."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Answer = TypeVar("Answer")
_PREFIX = "assay-worker"
_AHEAD = 3


def cores() -> int:
    """How many threads work may use here: one if this is already a worker."""
    if threading.current_thread().name.startswith(_PREFIX):
        return 1
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_parallel(function: Callable[[Item], Answer], items: Iterable[Item], most: int | None = None) -> Iterator[Answer]:
    """Like `map`, in order, on up to `most` threads. Work not yet started is dropped if the caller stops early."""
    items = list(items)
    if (workers := min(most or len(items), cores(), len(items))) <= 1:
        yield from map(function, items)
        return
    pool = ThreadPoolExecutor(workers, _PREFIX)
    try:
        yield from pool.map(function, items)
    finally:
        pool.shutdown(cancel_futures=True)


def running_ahead(function: Callable[[Item], Answer], items: Iterable[Item]) -> Iterator[Answer]:
    """Like `map`, in order, with the next three items in hand while an answer is used. It takes no further item."""
    with ThreadPoolExecutor(_AHEAD, _PREFIX) as pool:
        coming = deque[Future[Answer]]()
        for item in items:
            coming.append(pool.submit(function, item))
            if len(coming) > _AHEAD:
                yield coming.popleft().result()
        while coming:
            yield coming.popleft().result()
