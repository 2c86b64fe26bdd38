"""NumPy's reductions, as methods of a dataset, of its views and of `d.device`."""

from typing import Any

from .._io.reader import Reader
from .description import Description, describe
from .histogram import histogram
from .numpy_rules import reduce
from .source import Axis, Source


class Reductions:
    """A subclass says what is reduced, and may move the work and the results to a GPU."""

    def _reduced_reader(self) -> Reader:
        raise NotImplementedError

    def _reducing_gpu(self) -> int | None:
        return None

    def _deliver(self, result: Any) -> Any:
        """Turns a result on the host into what the caller gets."""
        return result

    def sum(
        self,
        axis: Axis = None,
        dtype: Any = None,
        out: Any = None,
        keepdims: bool = False,
        *,
        sel: Any = None,
        skipna: bool = False,
        **more: Any,
    ) -> Any:
        """Returns the sum, as `np.sum` does, without holding the elements. h5py lacks it.

        Every reduction takes two more arguments. `sel` is an index, and `d.sum(axis, sel=sel)` is
        `d[sel].sum(axis)`. `skipna` leaves out NaN, and also the elements that are not valid: those
        never written, and those equal to a fill value that the writer set.

        ```python
        stacked = frames.sum(axis=0, sel=np.s_[100:200])
        ```
        """
        return self._reduce("sum", axis, out, keepdims, sel, skipna, dtype=dtype, **more)

    def mean(
        self,
        axis: Axis = None,
        dtype: Any = None,
        out: Any = None,
        keepdims: bool = False,
        *,
        sel: Any = None,
        skipna: bool = False,
        **more: Any,
    ) -> Any:
        """Returns the mean, as `np.mean` does. h5py lacks it."""
        return self._reduce("mean", axis, out, keepdims, sel, skipna, dtype=dtype, **more)

    def var(
        self,
        axis: Axis = None,
        dtype: Any = None,
        out: Any = None,
        ddof: float = 0,
        keepdims: bool = False,
        *,
        sel: Any = None,
        skipna: bool = False,
        **more: Any,
    ) -> Any:
        """Returns the variance, as `np.var` does. h5py lacks it."""
        return self._reduce("var", axis, out, keepdims, sel, skipna, dtype=dtype, ddof=ddof, **more)

    def std(
        self,
        axis: Axis = None,
        dtype: Any = None,
        out: Any = None,
        ddof: float = 0,
        keepdims: bool = False,
        *,
        sel: Any = None,
        skipna: bool = False,
        **more: Any,
    ) -> Any:
        """Returns the standard deviation, as `np.std` does. h5py lacks it."""
        return self._reduce("std", axis, out, keepdims, sel, skipna, dtype=dtype, ddof=ddof, **more)

    def min(
        self,
        axis: Axis = None,
        out: Any = None,
        keepdims: bool = False,
        *,
        sel: Any = None,
        skipna: bool = False,
        **more: Any,
    ) -> Any:
        """Returns the least element, as `np.min` does. h5py lacks it.

        If `skipna` leaves nothing, floats give NaN, and integers raise `ValueError`.
        """
        return self._reduce("min", axis, out, keepdims, sel, skipna, **more)

    def max(
        self,
        axis: Axis = None,
        out: Any = None,
        keepdims: bool = False,
        *,
        sel: Any = None,
        skipna: bool = False,
        **more: Any,
    ) -> Any:
        """Returns the greatest element, as `min` does the least. h5py lacks it."""
        return self._reduce("max", axis, out, keepdims, sel, skipna, **more)

    def argmin(
        self,
        axis: int | None = None,
        out: Any = None,
        *,
        keepdims: bool = False,
        sel: Any = None,
        skipna: bool = False,
    ) -> Any:
        """Returns where the least element first is, as `np.argmin` does. h5py lacks it.

        If `skipna` leaves nothing, it raises `ValueError`.
        """
        return self._reduce("argmin", axis, out, keepdims, sel, skipna)

    def argmax(
        self,
        axis: int | None = None,
        out: Any = None,
        *,
        keepdims: bool = False,
        sel: Any = None,
        skipna: bool = False,
    ) -> Any:
        """Does for the greatest element what `argmin` does for the least. h5py lacks it."""
        return self._reduce("argmax", axis, out, keepdims, sel, skipna)

    def histogram(
        self,
        bins: Any = 10,
        range: tuple[float, float] | None = None,
        density: bool | None = None,
        weights: Any = None,
        *,
        axis: Axis = None,
        sel: Any = None,
        skipna: bool = False,
    ) -> tuple[Any, Any]:
        """Returns the counts and the edges, as `np.histogram` does. h5py lacks it.

        A number of bins without a `range` takes one more pass, to find the extremes. With `axis`,
        there is a histogram for each place on the other axes, and its bins are the last axis.

        ```python
        counts, edges = d.histogram(100, (250, 310))
        ```
        """
        source = self._source(sel)
        counts, edges = histogram(source, bins, range, bool(density), weights, axis, skipna)
        return self._deliver(counts), self._deliver(edges)

    def describe(self, sel: Any = None, *, skipna: bool = False) -> Description:
        """Returns the count, the NaNs, the extremes, the mean and the deviation, from one pass.

        NaN is always left out, so `skipna` adds only what is not valid. h5py lacks it.

        Raises:
            TypeError: The elements are not real numbers.
        """
        return describe(self._source(sel), skipna)

    def _source(self, sel: Any) -> Source:
        return Source(self._reduced_reader(), sel, self._reducing_gpu())

    def _reduce(
        self, name: str, axis: Axis, out: Any, keepdims: bool, sel: Any, skipna: bool, **more: Any
    ) -> Any:
        if out is not None and self._reducing_gpu() is not None:
            raise TypeError("a reduction on a GPU takes no `out`")
        return self._deliver(reduce(self._source(sel), name, axis, out, keepdims, skipna, more))
