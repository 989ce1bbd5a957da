"""What every reader returns."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._engine.duplicates import first_copies
from .._utils.text import counted, shape_text


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Labelled samples, and how their source was understood.

    Attributes
    ----------
    X : ndarray of shape (n_samples, *sample_shape)
        The samples, in the type they were stored in. Images are upright and grey.
    y : ndarray of shape (n_samples,)
        Strings from folders, file names and lists; as stored from array files. `None` for a
        .npy file that came without labels.
    files : tuple of str
        The image file of each sample; empty for other sources.
    notes : tuple of str
        The choices made in reading, such as where the labels came from.
    """

    X: np.ndarray
    y: Any
    files: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return f"<Dataset: {self.summary()}>"

    def summary(self) -> str:
        """The counts and the sample shape, in one line."""
        samples = f"{counted(len(self.X), 'sample')} of {shape_text(self.X.shape[1:])}"
        if self.y is None:
            return f"{samples}, with no labels"
        counts = np.unique(self.y, return_counts=True)[1]
        each = " to ".join(f"{n:,}" for n in sorted({counts.min(), counts.max()}))
        return f"{samples} in {counted(len(counts), 'class', 'classes')} of {each}"

    def name_of(self, index: int) -> str:
        """The file of a sample, or else its index."""
        return self.files[index] if self.files else f"sample {index}"


def duplicates(X: ArrayLike) -> list[np.ndarray]:
    """Group identical samples.

    Parameters
    ----------
    X : array of shape (n_samples, *sample_shape)

    Returns
    -------
    list of ndarray
        The indices of each group of two or more, in order of first appearance.
    """
    groups = defaultdict(list)
    for index, first in enumerate(first_copies(np.asarray(X)).tolist()):
        groups[first].append(index)
    return [np.array(group) for group in groups.values() if len(group) > 1]
