"""Notice samples that are not of the person, or the stranger, that they are said to be."""

import warnings
from collections import Counter
from collections.abc import Sequence
from typing import Any

from .._utils.types import Array
from ._gallery_people import Person, locate
from ._gallery_state import State


def noun_of(embedding: Any) -> str:
    """What messages call a sample."""
    return getattr(embedding, "sample_noun", "sample")


def check_additions(state: State, additions: Sequence[Person], rate: float) -> None:
    """Warn if most samples of a new name are identified as one known person."""
    for person in additions:
        if not locate(state.people, person.name)[1]:
            nearest, scores = state.nearest(person.samples)
            for index, votes in Counter(nearest[scores > state.threshold(rate)]).most_common(1):
                if 2 * votes > person.n_samples:
                    known = state.people[index].name
                    warnings.warn(
                        f"The new name {person.name!r} looks like {known!r}, who is enrolled",
                        stacklevel=3,
                    )


def true_strangers(state: State, samples: Array) -> Array:
    return samples.copy()
