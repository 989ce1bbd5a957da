"""Progress of long jobs: each announces its stages, and `show_progress` draws them on request."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, TypeAlias

if TYPE_CHECKING:
    from rich.progress import Progress

Advance: TypeAlias = Callable[[], object]
"""What a stage calls after each of its steps."""

_display: "ContextVar[Progress | None]" = ContextVar("progress", default=None)


@contextmanager
def show_progress() -> Iterator[None]:
    """Show, on the terminal's standard error, how far the jobs inside this block have come."""
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    display = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
    )
    if console.is_terminal or console.is_jupyter:
        with display, _drawing_on(display):
            yield
    else:
        yield


@contextmanager
def stage(description: str, steps: int | None = None, *, leaf: bool = False) -> Iterator[Advance]:
    """A part of a job. Gives a function to call after each of its steps.

    A `leaf` hides the stages inside it, which would be too many and too brief to read.
    """
    display = _display.get()
    if display is None:
        yield lambda: None
        return
    task = display.add_task(description, total=steps)
    try:
        with _drawing_on(None if leaf else display):
            yield lambda: display.advance(task)
    finally:
        display.remove_task(task)


@contextmanager
def _drawing_on(display: "Progress | None") -> Iterator[None]:
    token = _display.set(display)
    try:
        yield
    finally:
        _display.reset(token)
