"""The chunks of a Dask array as blocks. Kernels run on the workers, and only sums come back."""

from dataclasses import replace
from functools import reduce
from itertools import accumulate
from typing import Any, Self

import dask
import dask.array as da
import numpy as np

from .._utils.progress import stage
from .._utils.types import Array, Shape
from .blocks import Blocks, Kernel, add_up

_FAN_IN = 4  # parts that one task adds up


def _on_chunk(job: tuple[Kernel, Blocks, Kernel], offset: int, chunk: Any, *columns: Any) -> Any:
    method, blocks, kernel = job
    return method(replace(blocks, array=chunk, offset=offset), kernel, *columns)


def _add_parts(*parts: Any) -> Any:
    return reduce(add_up, parts)


class DaskBlocks(Blocks):
    """Each pass's graph is optimised exactly once: here for a sum, and for an array when computed.

    Optimising twice would give a key another task than it has in other passes. A scheduler that
    meets both warns of it, and may lose the chunk.
    """

    distributed = True

    @classmethod
    def of(cls, array: da.Array, shape: Shape) -> Self:
        """Chunked along samples alone, with no empty chunk."""
        lengths = tuple(length for length in array.chunks[0] if length)
        return cls(array.rechunk((lengths, *array.shape[1:])), shape)

    def map_reduce(self, kernel: Kernel, *columns: Any) -> Any:
        parts = self._tasks(Blocks.map_reduce, kernel, columns, optimize=True)
        while len(parts) > 1:  # a fixed tree, so the sum does not depend on who finishes first
            groups = (parts[i : i + _FAN_IN] for i in range(0, len(parts), _FAN_IN))
            parts = [dask.delayed(_add_parts)(*group) for group in groups]
        with stage("Waiting for the workers"):
            return parts[0].compute()

    def map(self, kernel: Kernel, *columns: Any) -> Any:
        example = kernel(self._example(), *(np.zeros(1, column.dtype) for column in columns))
        tasks = self._tasks(Blocks.map, kernel, columns, optimize=False)
        if isinstance(example, tuple):
            return tuple(self._stack([t[i] for t in tasks], each) for i, each in enumerate(example))
        return self._stack(tasks, example)

    def persist(self, kernel: Kernel, *columns: Any) -> Any:
        return dask.persist(self.map(kernel, *columns))[0]

    def _stack(self, tasks: list[Any], example: Array) -> da.Array:
        parts = zip(tasks, self.array.chunks[0], strict=True)
        return da.concatenate(
            [da.from_delayed(part, (n, *example.shape[1:]), example.dtype) for part, n in parts]
        )

    def _tasks(
        self, method: Kernel, kernel: Kernel, columns: tuple[Any, ...], optimize: bool
    ) -> list[Any]:
        """One task a chunk, which calls a method of `Blocks` on it."""
        lengths = self.array.chunks[0]
        local = Blocks(None, self.stored_shape, self.steps)
        job = dask.delayed((method, local, kernel), traverse=False)  # sent once, not with each task
        arrays = [self.array, *(da.asarray(column).rechunk((lengths,)) for column in columns)]
        chunks = zip(*(array.to_delayed(optimize).ravel() for array in arrays), strict=True)
        return [
            dask.delayed(_on_chunk)(job, offset, *chunk)
            for offset, chunk in zip(accumulate(lengths[:-1], initial=0), chunks, strict=True)
        ]

    def take(self, rows: Array | slice) -> Array:
        return self._read(self.array[rows].compute())
