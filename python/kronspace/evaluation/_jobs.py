"""Run independent jobs through joblib, and so on processes or a cluster."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from sklearn.utils.parallel import Parallel, delayed

T = TypeVar("T")
Progress = Callable[[], object]


def run(
    function: Callable[..., T],
    arguments: Iterable[tuple],
    n_jobs: int | None = None,
    progress: Progress | None = None,
) -> list[T]:
    """Call `function` on each tuple of arguments, in order, and `progress` after each."""
    jobs = (delayed(function)(*these) for these in arguments)
    results = []
    for result in Parallel(n_jobs, return_as="generator")(jobs):
        results.append(result)
        if progress:
            progress()
    return results
