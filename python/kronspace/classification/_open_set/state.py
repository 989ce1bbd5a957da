"""All that a gallery knows at one moment. A change makes a new state, so readers need no lock."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ... import _core
from ..._engine.validation import as_labels
from ..._utils.types import Array
from .learning import learn
from .people import Person, distinct, locate, training_sample
from .roster import Roster
from .templates import Comparison, Space, Vectors, batches, feature_sums, features_of, person_means
from .thresholds import MIN_TO_CALIBRATE, USUAL_RATE

CLEAR_RATE = 1e-3
"""A match is clear if only this share of strangers would score as high."""

_RELEARN_AT = 0.1
"""The share of change at which to learn again. It makes the mean cost of a change constant."""

_SMALL_GALLERY = 200
"""With fewer people that share is smaller in proportion: each counts for more, and learning is
quick. Up to some 45 people, a gallery learns again for each new one."""

_NEARLY = 0.8  # of the usual similarity of true matches, which most of them reach
_STANDING_OUT = 4.5  # quartile distances above the median: three standard deviations
_SHORTLIST = 512  # people with whom new samples are compared in full
_GLIMPSE = 96  # leading features by which those are picked


@dataclass(frozen=True, eq=False)
class State:
    """The people, their templates in a learned space, and what sets the threshold."""

    space: Space
    roster: Roster
    stranger_scores: Array | None
    n_calibrated: int
    """How many people were known when those scores were measured."""
    strangers: Array | None = None
    """The samples that the user calibrated with."""
    change: float = 0.0
    """The share of the people or samples that has changed since the space was learned."""
    has_forgotten: bool = False

    @classmethod
    def learned(cls, people: Sequence[Person], embedding: Any) -> "State":
        """The state of a gallery that is trained on these people."""
        people = [person._replace(total=None) for person in people]
        some = training_sample(people)
        space, sums, scores = learn(some, embedding)
        roster = Roster.of(people, space, sums if some is people else None)
        return cls(space, roster, scores, len(people))

    # Reading

    @property
    def people(self) -> Sequence[Person]:
        return self.roster.people

    @cached_property
    def classes(self) -> Array:
        return as_labels([person.name for person in self.people], len(self.people))

    @cached_property
    def crowding_penalties(self) -> Array:
        """For each person. A large gallery learns too little from a few people to need them."""
        if not MIN_TO_CALIBRATE <= len(self.people) <= _SMALL_GALLERY:
            return np.zeros(len(self.people))
        return self.space.scoring.crowding_penalties(_core.gram(self.roster.templates))

    def threshold(self, rate: float) -> float:
        calibration = self.stranger_scores, self.n_calibrated
        return self.space.scoring.threshold(rate, len(self.people), *calibration)

    def probes(self, samples: Array) -> Iterator[Vectors]:
        """The samples' vectors, a batch at a time."""
        for rows in batches(len(samples)):
            yield self.space.vectors(features_of(self.space.embedding, samples[rows]))

    def compare(self, probes: Vectors, among: Array | None = None) -> Comparison:
        """The probes against everyone, or against the people of these indices."""
        _, counts, lengths, table, rows = self.roster
        if among is None:
            similarities = self.space.similarities(probes.directions, self.roster.filled)[:, rows]
        else:
            similarities = self.space.similarities(probes.directions, table[rows[among]])
        chosen = slice(None) if among is None else among
        columns = (column[chosen] for column in (lengths, counts, self.crowding_penalties))
        return Comparison(similarities, probes.lengths, *columns)

    def comparisons(self, samples: Array) -> Iterator[Comparison]:
        return map(self.compare, self.probes(samples))

    def shortlist(self, probes: Vectors, also: Sequence[int]) -> Array:
        """The indices of the people whom the probes may be, found without reading all templates."""
        if len(self.people) <= _SHORTLIST:
            return np.arange(len(self.people))
        glimpses = _core.product(self.roster.filled[:, :_GLIMPSE], probes.directions.T[:_GLIMPSE])
        likeness = np.square(np.maximum(glimpses, 0)).sum(axis=1)[self.roster.rows]
        return np.unique([*np.argpartition(likeness, -_SHORTLIST)[-_SHORTLIST:], *also])

    def known_among(self, samples: Array) -> Array:
        """For each sample of a supposed stranger, the index of the known person it shows, or −1.

        A person is among them if one sample matches them about as well as their own do, and
        clearly. Then every sample that gets their name counts as theirs.
        """
        scoring = self.space.scoring
        parts = [
            (found.nearest, found.similarities.max(axis=1), found.scores(scoring))
            for found in self.comparisons(samples)
        ]
        nearest, similarities, scores = map(np.concatenate, zip(*parts, strict=True))
        own = scoring.agreement / np.sqrt(scoring.template_share(self.roster.counts[nearest]))
        clear = self.threshold(min(CLEAR_RATE, USUAL_RATE / len(samples)))  # as many are tried
        is_named = scores > self.threshold(USUAL_RATE)
        if scoring.usual_length == np.inf:  # nothing was measured, so all strangers may score high
            lower, median = np.quantile(scores, [0.25, 0.5])
            is_named &= scores > median + _STANDING_OUT * (median - lower)
        is_clear = (similarities > _NEARLY * own) & (scores > np.minimum(clear, _NEARLY * own))
        return np.where(is_named & np.isin(nearest, nearest[is_named & is_clear]), nearest, -1)

    # Changing

    def calibrated(self, strangers: Array) -> "State":
        parts = [found.scores(self.space.scoring) for found in self.comparisons(strangers)]
        scores, n_people = np.sort(np.concatenate(parts)), len(self.people)
        return replace(self, strangers=strangers, stranger_scores=scores, n_calibrated=n_people)

    def adding(self, additions: Sequence[Person], embedding: Any) -> "State":
        """The state with these sorted people's samples added, under new names or known ones."""
        people, changed, new = list(self.people), [], []
        for person in additions:
            index, is_known = locate(people, person.name)
            if is_known:
                people[index] = self._joined(people[index], person)
            else:
                people.insert(index, person)
                new.append(index)
            changed.append(index)
        more_samples = sum(person.n_samples for person in additions) / self.roster.counts.sum()
        change = self.change + max(more_samples, len(new) / len(self.people))
        if change >= _RELEARN_AT * min(1, len(self.people) / _SMALL_GALLERY):
            return self._relearned(people, embedding, self.strangers)
        roster = self.roster.updated(people, changed, new, self.space)
        return replace(self, roster=roster, change=change)

    def without(self, index: int, embedding: Any) -> "State":
        """The state of a gallery that was never given this person, not even as a stranger."""
        people, strangers = [*self.people[:index], *self.people[index + 1 :]], self.strangers
        if strangers is not None:
            others = strangers[self.known_among(strangers) != index]
            strangers = distinct(others, self.people[index].samples)
        return replace(self._relearned(people, embedding, strangers), has_forgotten=True)

    def _joined(self, person: Person, more: Person) -> Person:
        total = person.total
        if total is not None:
            total = total + feature_sums(self.space.embedding, [more])[0]
        samples = np.concatenate([person.samples, more.samples])
        return Person(person.name, samples, person.n_samples + more.n_samples, total)

    def _relearned(
        self, people: Sequence[Person], embedding: Any, strangers: Array | None
    ) -> "State":
        if all(person.is_whole for person in people):
            state = replace(State.learned(people, embedding), has_forgotten=self.has_forgotten)
        else:  # without everyone's samples, only the centre can move
            old, sums = self.space, feature_sums(self.space.embedding, people)
            means = person_means(sums, [person.n_samples for person in people])
            space = Space.around(means, old.embedding, old.whiten, old.scoring)
            roster = Roster.of(people, space, sums)
            state = replace(self, space=space, roster=roster, strangers=None, change=0.0)
        if strangers is not None and len(strangers):  # some of them may have been enrolled since
            strangers = strangers[state.known_among(strangers) < 0]
        return state if strangers is None or not len(strangers) else state.calibrated(strangers)
