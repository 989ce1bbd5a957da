"""All that a gallery knows at one moment. A change makes a new state, so readers need no lock."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from .._engine.validation import as_labels
from .._utils.progress import stage
from .._utils.types import SINGLE, Array
from ._gallery_learning import learn
from ._gallery_people import Person, locate, training_sample
from ._templates import Space, batches, feature_sums, features_of, person_means

_RELEARN_AT = 0.1
"""The share of change at which to learn again. It makes the mean cost of a change constant."""

_HEADROOM = 1.25  # by which a full table grows, so that it is copied about once between learnings


@dataclass(frozen=True, eq=False)
class State:
    """The people, their templates in a learned space, and what sets the threshold."""

    space: Space
    people: Sequence[Person]
    """Sorted by name."""
    counts: Array
    table: Array
    """Templates as rows. New ones go into spare rows, which no earlier state reads."""
    rows: Array
    """Each person's row of the table."""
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
        known = sums if some is people else None
        return cls(space, *_tabulated(space, people, known), scores, len(people))

    @classmethod
    def inherited(cls, people: Sequence[Person], old: Space, *calibration: Any) -> "State":
        """The state of people who all keep their totals, in a space that is only centred again."""
        sums = feature_sums(old.embedding, people)
        means = person_means(sums, [person.n_samples for person in people])
        space = Space.around(means, old.embedding, old.whiten, old.scoring)
        return cls(space, *_tabulated(space, people, sums), *calibration)

    # Reading

    @cached_property
    def classes(self) -> Array:
        return as_labels([person.name for person in self.people], len(self.people))

    @property
    def templates(self) -> Array:
        return self.table[self.rows]

    @property
    def sums(self) -> Array:
        return feature_sums(self.space.embedding, self.people)

    def threshold(self, rate: float) -> float:
        calibration = self.stranger_scores, self.n_calibrated
        return self.space.scoring.threshold(rate, len(self.people), *calibration)

    def directions(self, samples: Array) -> Iterator[Array]:
        """The samples' unit vectors, a batch at a time."""
        for rows in batches(len(samples)):
            yield self.space.directions(features_of(self.space.embedding, samples[rows]))

    def similarities(self, directions: Array) -> Array:
        """(n_directions, n_people)."""
        return self.space.similarities(directions, self.table[: self.rows.max() + 1])[:, self.rows]

    def compare(self, samples: Array) -> Iterator[tuple[Array, Array]]:
        """The samples' similarities to each person, and their scores, a batch at a time."""
        for directions in self.directions(samples):
            similarities = self.similarities(directions)
            yield similarities, self.space.scoring.scores(similarities)

    def nearest(self, samples: Array) -> tuple[Array, Array]:
        """The index of each sample's nearest person, and the score of that match."""
        found = [(block.argmax(axis=1), scores) for block, scores in self.compare(samples)]
        nearest, scores = map(np.concatenate, zip(*found, strict=True))
        return nearest, scores

    # Changing

    def calibrated(self, strangers: Array) -> "State":
        scores = np.sort(self.nearest(strangers)[1])
        return replace(
            self, strangers=strangers, stranger_scores=scores, n_calibrated=len(self.people)
        )

    def adding(self, additions: Sequence[Person], embedding: Any) -> "State":
        """The state with these sorted people's samples added, under new names or known ones."""
        people, counts, rows, changed = list(self.people), self.counts.copy(), self.rows.copy(), []
        for person in additions:
            index, is_known = locate(people, person.name)
            if is_known:
                people[index] = self._joined(people[index], person)
            else:
                people.insert(index, person)
                counts, rows = np.insert(counts, index, 0), np.insert(rows, index, 0)
            counts[index] += person.n_samples
            changed.append(index)
        change = self.change + max(len(people) / len(self.people), counts.sum() / self.counts.sum())
        if (change := change - 1) >= _RELEARN_AT:
            return self._relearned(people, embedding)

        updated, _, templates, _ = _tabulated(self.space, [people[index] for index in changed])
        for index, person in zip(changed, updated, strict=True):
            people[index] = person
        table, used = self.table, self.rows.max() + 1
        if used + len(changed) > len(table):
            table = np.empty((int((used + len(changed)) * _HEADROOM), table.shape[1]), SINGLE)
            table[:used] = self.table[:used]
        rows[changed] = used + np.arange(len(changed))
        table[rows[changed]] = templates
        return replace(self, people=people, counts=counts, table=table, rows=rows, change=change)

    def without(self, index: int, embedding: Any) -> "State":
        """The state of a gallery that was never given this person."""
        people = [*self.people[:index], *self.people[index + 1 :]]
        return replace(self._relearned(people, embedding), has_forgotten=True)

    def _joined(self, person: Person, more: Person) -> Person:
        total = person.total
        if total is not None:
            total = total + feature_sums(self.space.embedding, [more])[0]
        samples = np.concatenate([person.samples, more.samples])
        return Person(person.name, samples, person.n_samples + more.n_samples, total)

    def _relearned(self, people: Sequence[Person], embedding: Any) -> "State":
        if all(person.is_whole for person in people):
            state = State.learned(people, embedding)
        else:
            state = State.inherited(people, self.space, self.stranger_scores, self.n_calibrated)
        state = replace(state, has_forgotten=self.has_forgotten)
        return state if self.strangers is None else state.calibrated(self.strangers)


def _tabulated(
    space: Space, people: Sequence[Person], sums: Array | None = None
) -> tuple[list[Person], Array, Array, Array]:
    """A state's `people`, `counts`, `table` and `rows`. `sums` are the people's, if known."""
    counts = np.array([person.n_samples for person in people])
    table = np.empty((len(people), space.whiten.mean_.size), SINGLE)
    kept: list[Person] = []
    parts = list(batches(len(people)))
    with stage("Making templates", len(parts)) as advance:
        for part in parts:
            totals = feature_sums(space.embedding, people[part]) if sums is None else sums[part]
            table[part] = space.directions(person_means(totals, counts[part]))
            kept += map(Person.keeping, people[part], totals)
            advance()
    return kept, counts, table, np.arange(len(people))
