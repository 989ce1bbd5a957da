"""What a gallery or a recogniser answers."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Match:
    """The answer for one sample or image.

    Attributes
    ----------
    label : name or None
        `nearest` if the score is above the threshold, and None for a stranger.
    nearest : name
        The known person who is most alike.
    score : float
        At most 1: the similarity to `nearest`, less three quarters of the next positive one,
        and less a penalty if the sample or that person is unlike what the gallery has seen.
    similarity : float
        The similarity to `nearest`, from −1 to 1.
    runners_up : tuple of (name, similarity)
        The next most alike, if they were asked for.
    box : (left, top, width, height) or None
        Where the face is in a photograph. None if no face was sought or found.
    """

    label: Any
    nearest: Any
    score: float
    similarity: float
    runners_up: tuple[tuple[Any, float], ...] = ()
    box: tuple[int, int, int, int] | None = None
