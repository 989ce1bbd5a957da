"""Run a method on every split through joblib, and so on processes or a cluster."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from joblib.parallel import get_active_backend
from sklearn import config_context
from sklearn.utils.parallel import Parallel, delayed

from .._utils.progress import Advance, stage
from .._utils.text import printable

T = TypeVar("T")


def run(
    name: str,
    function: Callable[..., T],
    arguments: Sequence[tuple],
    n_jobs: int | None,
    progress: Advance | None,
) -> list[T]:
    """Call `function` on each tuple of arguments, in order, and `progress` after each.

    The method's `name` heads the progress bar and any error.
    """
    streams = get_active_backend()[0].supports_return_generator
    parallel = Parallel(n_jobs, return_as="generator" if streams else "list")
    results = []
    with (
        config_context(transform_output="default"),  # a data frame cannot hold tensors
        stage(printable(name), len(arguments), leaf=True) as advance,
    ):
        try:
            for result in parallel(delayed(function)(*these) for these in arguments):
                results.append(result)
                advance()
                if progress:
                    progress()
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from error
    return results
