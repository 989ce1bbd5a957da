"""Notice samples that are not of the person, or the stranger, that they are said to be."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..._utils.text import counted, listed
from ..._utils.types import Array
from .calibration import agreements
from .people import Person, locate
from .state import CLEAR_RATE, State
from .templates import features_of
from .thresholds import MIN_TO_CALIBRATE, USUAL_RATE

_INSIST = "If that is right, pass force=True (--force on the command line)"

_UNLIKE = 0.2  # a similarity to a given person that few strangers exceed
_UNLIKE_AMONG_FEW = 0.1  # a few people overstate how well a person's samples agree
_MIN_FOR_A_CROWD = 6  # samples; fewer may disagree by chance
_MAX_CHECKED = 256  # of a person's new samples, spread evenly


def noun_of(embedding: Any) -> str:
    """What messages call a sample."""
    return getattr(embedding, "sample_noun", "sample")


def check_additions(state: State, additions: Sequence[Person]) -> None:
    """Refuse samples that clearly show others, and warn if a new name looks like a known person."""
    space, noun = state.space, noun_of(state.space.embedding)
    usual, clear = state.threshold(USUAL_RATE), state.threshold(CLEAR_RATE)
    limit = _UNLIKE if len(state.people) >= MIN_TO_CALIBRATE else _UNLIKE_AMONG_FEW
    unlike = min(space.scoring.low_agreement, limit) or -np.inf  # at 0, no similarity tells
    for name, samples, *_ in additions:
        some = samples[:: -(-len(samples) // _MAX_CHECKED)]
        probes = space.vectors(features_of(space.embedding, some))
        index, is_known = locate(state.people, name)
        among = state.shortlist(probes, [index] if is_known else [])
        comparison = state.compare(probes, among)
        nearest, scores = among[comparison.nearest], comparison.scores(space.scoring)
        others = nearest[(scores > clear) & ~(is_known & (nearest == index))]
        shows_several = len(set(others)) > 1 and 2 * len(others) > len(some)

        shown = None
        if shows_several or (is_known and len(others)):
            shown = _names(state, others)
        elif is_known and np.median(comparison.similarities[:, among == index]) < unlike:
            shown = "someone else"
        elif len(some) >= _MIN_FOR_A_CROWD and np.median(agreements(probes.directions)) < unlike:
            shown = "several people"
        if shown:
            raise ValueError(f"The {noun}s given for {name!r} seem to show {shown}. {_INSIST}")

        named, votes = np.unique(nearest[scores > usual], return_counts=True)
        if not is_known and 2 * votes.max(initial=0) > len(some):
            known = _names(state, named[[votes.argmax()]])
            message = f"The new name {name!r} looks like {known}, who is already enrolled"
            warnings.warn(message, stacklevel=3)


def true_strangers(state: State, samples: Array) -> Array:
    """The samples, less those of known people, of which it warns."""
    shown = state.known_among(samples)
    if (known := shown >= 0).any():
        total = counted(len(samples), noun_of(state.space.embedding))
        names = _names(state, shown[known])
        found = f"Of the {total} of strangers, {known.sum():,} seem to show {names}"
        if 2 * known.sum() > len(samples):
            raise ValueError(f"{found}: calibrate with people who are not enrolled")
        warnings.warn(f"{found}, and are left out", stacklevel=3)
    return samples[~known]


def _names(state: State, indices: Array) -> str:
    return listed(repr(state.people[index].name) for index in np.unique(indices).tolist())
