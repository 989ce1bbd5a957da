"""The `score` of a classifier whose labels may be of any type."""

from typing import Any

import numpy as np

from .._engine.validation import as_labels
from .._utils.types import Array


def accuracy(predicted: Array, y: Any, sample_weight: Any = None) -> float:
    """The share of right predictions. Bytes, as h5py gives them, equal the text that they spell."""
    pairs = zip(predicted.tolist(), as_labels(y, len(predicted)).tolist(), strict=True)
    return float(np.average([_text(a) == _text(b) for a, b in pairs], weights=sample_weight))


def _text(label: Any) -> Any:
    return label.decode(errors="surrogateescape") if isinstance(label, bytes) else label
