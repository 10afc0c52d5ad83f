"""Times assay and a peer side by side. Each benchmark module has `run(scale)`, which yields `Comparison`s."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

SHARED = Path(os.environ.get("ASSAY_SHARED", Path(__file__).parents[2] / "shared"))
CACHE = Path(tempfile.gettempdir(), "assay-benchmarks")
ASSAY = str(Path(sys.executable).with_name("assay"))
# A child's peak size starts at its parent's, so a tiny process in between starts and watches the command.
_WATCHER = """
import os, sys, time
start = time.perf_counter()
quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet), 0)
print(time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6)
sys.exit(status != 0)
"""


@dataclass(frozen=True)
class Timing:
    seconds: float
    first: float | None = None
    """The first call, which may compile or load kernels."""
    peak_mb: float | None = None


@dataclass(frozen=True)
class Comparison:
    job: str
    ours: Timing
    peer_name: str = ""
    peer: Timing | None = None
    target: float | None = None
    """The least ratio of the peer's time to ours; "within 1.5×" is 1 / 1.5."""
    note: str = ""

    @property
    def ratio(self):
        return self.peer and self.peer.seconds / self.ours.seconds

    @property
    def gap(self):
        """How many times too slow we are; below 1 if the target is met."""
        return self.target / self.ratio if self.target and self.ratio else 0

    def __str__(self):
        def timing(t):
            extras = [f"first {t.first or 0:.3g} s"] * bool(t.first) + [f"{t.peak_mb or 0:.0f} MB"] * bool(t.peak_mb)
            return f"{t.seconds:.3g} s" + (f" ({', '.join(extras)})" if extras else "")

        peer = f"{self.peer_name} {timing(self.peer)}" if self.peer else ""
        ratio = f"{self.ratio:.3g}×" if self.ratio else ""
        target = f"{self.target:.2g}× {'missed' if self.gap > 1 else 'met'}" if self.target else ""
        return f"| {self.job} | {timing(self.ours)} | {peer} | {ratio} | {target} | {self.note} |"


def time_call(function, runs=3):
    """The median of warm calls. A call that takes over five seconds is timed once more, not `runs` times."""

    def once():
        start = time.perf_counter()
        function()
        return time.perf_counter() - start

    first = once()
    return Timing(statistics.median(once() for _ in range(1 if first > 5 else runs)), first)


def time_process(*command, runs=3, cwd=None):
    """The median wall time and the peak resident size of a whole process. A quick one is warmed up first."""
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}

    def once():
        done = subprocess.run(
            [sys.executable, "-S", "-c", _WATCHER, *map(str, command)],
            cwd=cwd,
            env=environment,
            capture_output=True,
            text=True,
        )
        if done.returncode:
            raise RuntimeError(f"{command} failed: {done.stderr[-2000:]}")
        return tuple(map(float, done.stdout.split()))

    first = once()
    timed = [first] if first[0] > 15 else [once() for _ in range(1 if first[0] > 5 else runs)]
    return Timing(statistics.median(seconds for seconds, _ in timed), peak_mb=max(peak for _, peak in timed))


def cached(name, make):
    """The path of a generated input. `make(path)` writes it the first time."""
    path = CACHE / name
    if not path.exists():
        CACHE.mkdir(exist_ok=True)
        make(temporary := path.with_name(f"making-{name}"))
        temporary.rename(path)
    return path
