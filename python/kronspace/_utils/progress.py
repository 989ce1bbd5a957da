"""Progress bars for long fits, shown only on request."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

_display: "ContextVar[Progress | None]" = ContextVar("progress", default=None)


@contextmanager
def show_progress() -> Iterator[None]:
    """Show, on the terminal's standard error, how far the fits inside this block have come."""
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as display:
        token = _display.set(display)
        try:
            yield
        finally:
            _display.reset(token)


@contextmanager
def stage(description: str, steps: int | None = None) -> Iterator[Callable[[], None]]:
    """A part of a fit. Gives a function to call after each of its steps."""
    display = _display.get()
    if display is None:
        yield lambda: None
        return
    task = display.add_task(description, total=steps)
    try:
        yield lambda: display.advance(task)
    finally:
        display.remove_task(task)
