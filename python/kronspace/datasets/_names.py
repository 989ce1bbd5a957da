"""What the names of variables and columns say about their contents."""

import re
from collections.abc import Collection
from functools import lru_cache

LABEL_WORDS = frozenset(
    ("y", "gnd", "label", "labels", "lbl", "lbls", "target", "targets", "class", "classes")
)
GROUP_WORDS = frozenset(("group", "groups"))

_HELD_OUT = {"test", "testing", "te", "val", "valid", "validation", "dev", "probe", "query"}
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+|[^\W\d_A-Za-z]+")
_JOINED = re.compile(  # Xtest, ytr, traindata
    r"(\b[xy](?=tr|te|va)|(?<![a-z])(?:train|test)(?:ing)?|(?=train|test(?![a-z])))", re.IGNORECASE
)


@lru_cache(maxsize=1 << 14)
def words(name: str) -> frozenset[str]:
    """``testFacesLabels`` has test, faces and labels. ``y_true`` has only y."""
    return frozenset(map(str.lower, _WORD.findall(_JOINED.sub(r" \1 ", name)))) - {"true"}


def is_called(name: str, role: Collection[str]) -> bool:
    """Whether a name has one of these words, as ``y_test`` has."""
    return not words(name.rpartition(".")[2]).isdisjoint(role)


def is_plain(name: str, role: Collection[str]) -> bool:
    """Whether a name has only such words, as ``y`` and ``set.gnd`` have."""
    return is_called(name, role) and words(name.rpartition(".")[2]).issubset(role)


def companions(
    samples: str, vectors: list[str], rivals: list[str], role: Collection[str]
) -> list[str]:
    """The vectors that names allow for `samples`, where the `rivals` are as many samples.

    ``y_test`` goes with ``X_test``, and with nothing else; ``y`` goes with ``X`` and ``X_noisy``.
    """

    def shared(vector: str, array: str) -> int:
        rest = words(vector).difference(role)
        return len(rest) if is_called(vector, role) and rest <= words(array) else 0

    if most := max((shared(vector, samples) for vector in vectors), default=0):
        return [vector for vector in vectors if shared(vector, samples) == most]
    if rivals and words(samples) & _HELD_OUT:
        return []
    free = [vector for vector in vectors if not any(shared(vector, rival) for rival in rivals)]
    called = [vector for vector in free if is_called(vector, role)]
    plain = [vector for vector in called if is_plain(vector, role)]
    return plain if plain and (len(called) == 1 or not rivals) else free
