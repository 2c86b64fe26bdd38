"""`accelerate`, and the object with which it is followed or ended."""

from collections.abc import Callable, Iterator
from typing import NamedTuple, Self

from .. import _core
from .redirection import REDIRECTION

_SERVED = "served"


class _Tally(NamedTuple):
    calls: int
    nanoseconds: int


class _Tallies:
    """The calls of one kind, by verdict, from the making of this object until `stop`."""

    def __init__(self, noun: str, count: Callable[[], dict[str, tuple[int, int]]]) -> None:
        self._noun = noun
        self._count = count
        self._first = self._count()
        self._last: dict[str, tuple[int, int]] | None = None

    def stop(self) -> None:
        self._last = self._last or self._count()

    def calls(self) -> dict[str, int]:
        return {verdict: tally.calls for verdict, tally in self._tallies()}

    def lines(self) -> Iterator[str]:
        tallies = dict(self._tallies())
        if total := sum(tally.calls for tally in tallies.values()):
            served = tallies[_SERVED].calls if _SERVED in tallies else 0
            yield f"h5slab: served {served} of {total} {self._noun}{'s' * (total != 1)}"
        for verdict, (calls, nanoseconds) in tallies.items():
            text = verdict if verdict == _SERVED else f"passed: {verdict}"
            yield f"{calls:10} in {nanoseconds / 1e9:8.3f} s  {text}"

    def _tallies(self) -> Iterator[tuple[str, _Tally]]:
        for verdict, (calls, nanoseconds) in (self._last or self._count()).items():
            calls_before, nanoseconds_before = self._first[verdict]
            if calls > calls_before:
                yield verdict, _Tally(calls - calls_before, nanoseconds - nanoseconds_before)


class Acceleration:
    """What `accelerate` returns. It counts the calls of all threads until it is stopped."""

    def __init__(self) -> None:
        self._reads = _Tallies("read", _core.redirected_reads)
        self._writes = _Tallies("write", _core.redirected_writes)
        self._outcomes = REDIRECTION.hold()

    def __enter__(self) -> Self:
        """Returns itself. It has been in effect since it was made."""
        return self

    def __exit__(self, *exception: object) -> None:
        """Stops it."""
        self.stop()

    def stop(self) -> None:
        """Gives libhdf5 its calls back, unless another acceleration is still going on."""
        REDIRECTION.release(self._outcomes)
        self._reads.stop()
        self._writes.stop()

    @property
    def libraries(self) -> list[str]:
        """The paths of the libraries whose calls to libhdf5 are offered to h5slab."""
        return [path for path, obstacle in self._outcomes.items() if obstacle is None]

    @property
    def obstacles(self) -> dict[str, str]:
        """For the path of each library that h5slab cannot accelerate, the reason."""
        return {path: reason for path, reason in self._outcomes.items() if reason is not None}

    @property
    def reads(self) -> dict[str, int]:
        """The number of reads that were "served", and that were passed for each other reason."""
        return self._reads.calls()

    @property
    def writes(self) -> dict[str, int]:
        """The same for writes."""
        return self._writes.calls()

    def report(self) -> str:
        """Returns the summary that `h5slab run --report` prints, and the obstacles."""
        lines = [*self._reads.lines(), *self._writes.lines()]
        if not lines:
            why = "" if self._outcomes else ", since no loaded library calls a shared libhdf5"
            lines.append(f"h5slab: no call to H5Dread or H5Dwrite was seen{why}")
        lines += (
            f"h5slab: cannot accelerate {path}: {why}" for path, why in self.obstacles.items()
        )
        return "\n".join(lines)


def accelerate() -> Acceleration:
    """Has h5slab do the large reads and writes of h5py, netCDF4 and all else that uses libhdf5.

    It takes effect at once, in all threads, for libraries that are imported before or after. They
    get the same values and the same errors, sooner. It lasts until the result is stopped, or its
    `with` block ends. A library that it cannot reach gets a `RuntimeWarning`.

    ```python
    with h5slab.accelerate() as acceleration:
        values = h5py.File("run.h5")["x"][1::10]
    print(acceleration.report())
    ```
    """
    return Acceleration()
