"""A gallery's state as the flat fields of a model file or a pickle."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from ..._utils.fields import INPUT_FIELDS, SHAPE, Field, Fields, array, labels, of, or_none
from ...projections import Whiten
from .people import Person, stacked
from .roster import Roster
from .state import State
from .templates import Space
from .thresholds import Scoring

_SCORING = Field(
    f"a dict of the numbers {', '.join(Scoring._fields)}",
    lambda value, _: (
        isinstance(value, dict)
        and value.keys() == set(Scoring._fields)
        and all(isinstance(number, int | float) for number in value.values())
    ),
)

STATE_FIELDS: Fields = {
    "embedding_": or_none(of(BaseEstimator)),
    "whiten_": of(Whiten),
    "scoring": _SCORING,
    "classes_": labels("people"),
    "counts_": array("i", "people"),
    "templates_": array("f", "people size"),
    "template_lengths": array("f", "people"),
    "samples": array("biuf", "samples values"),
    "sample_counts": array("i", "people"),
    "totals": array("f", "totals size"),
    "total_owners": array("i", "totals"),
    "strangers": or_none(array("biuf", "_ values")),
    "stranger_scores_": or_none(array("f", "_")),
    "n_calibrated_": of(int),
    "change": of(float),
    "has_forgotten": of(bool),
}
FIELDS: Fields = INPUT_FIELDS | {"sample_shape_": SHAPE} | STATE_FIELDS


def fields_of(state: State) -> dict[str, Any]:
    """Only what is in use: nothing of replaced templates, or of people who were forgotten."""
    people, counts, lengths, table, rows = state.roster
    owners = np.flatnonzero([person.total is not None for person in people])
    samples, strangers = stacked(people)[0], state.strangers
    values = int(np.prod(samples.shape[1:]))
    return {
        "embedding_": state.space.embedding,
        "whiten_": state.space.whiten,
        "scoring": state.space.scoring._asdict(),
        "classes_": state.classes,
        "counts_": counts,
        "templates_": table[rows],
        "template_lengths": lengths,
        "samples": samples.reshape(-1, values),
        "sample_counts": np.array([len(person.samples) for person in people]),
        "totals": np.array([people[k].total for k in owners.tolist()]).reshape(-1, table.shape[1]),
        "total_owners": owners,
        "strangers": None if strangers is None else strangers.reshape(-1, values),
        "stranger_scores_": state.stranger_scores,
        "n_calibrated_": state.n_calibrated,
        "change": float(state.change),
        "has_forgotten": state.has_forgotten,
    }


def state_of(fields: dict[str, Any]) -> State:
    """The inverse of `fields_of`, given `sample_shape_` too."""
    shape, counts, strangers = fields["sample_shape_"], fields["counts_"], fields["strangers"]
    *samples, rest = np.split(
        fields["samples"].reshape(-1, *shape), fields["sample_counts"].cumsum()
    )
    totals = dict(zip(fields["total_owners"].tolist(), fields["totals"], strict=True))
    records = zip(fields["classes_"].tolist(), samples, counts.tolist(), strict=True)
    people = [Person(*record, totals.get(index)) for index, record in enumerate(records)]
    if len(rest) or not all(person.is_whole or person.total is not None for person in people):
        raise ValueError("the samples of its Gallery do not match their counts")
    scoring = Scoring(**fields["scoring"])
    return State(
        Space(fields["embedding_"], fields["whiten_"], len(people) == 1, scoring),
        Roster(
            people, counts, fields["template_lengths"], fields["templates_"], np.arange(len(people))
        ),
        fields["stranger_scores_"],
        fields["n_calibrated_"],
        None if strangers is None else strangers.reshape(-1, *shape),
        fields["change"],
        fields["has_forgotten"],
    )
