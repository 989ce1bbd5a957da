"""Labels from the paths of image files."""

import re
import unicodedata
from pathlib import PurePosixPath

from .._text import listed
from ._reading import option

IMAGE_SUFFIX = re.compile(
    r"\.(jpe?g|jpe|jfif|png|p[bgnp]m|gif|bmp|tiff?|webp|jp2|hei[cf]|avif)$", re.IGNORECASE
)
_LAST_PART = re.compile(
    r"""(?<=.)(
        [\s._-]* \(? (?<!\d) \d+ \)?    # ana_3, ana3, ana (3), m-001-01
      | \. [a-z]+                       # subject01.happy
      | (?<=\d) _ [A-Za-z] .*           # yaleB01_P00A+000E+00
    )$""",
    re.VERBOSE,
)
_SPLIT_FOLDERS = {"train", "training", "test", "testing", "val", "valid", "validation"}

Parts = tuple[str, ...]


def composed(text: str) -> str:
    """One spelling of each accent: macOS stores ë as two characters."""
    return unicodedata.normalize("NFC", text)


def labels_of(paths: list[Parts], pattern: str | None) -> tuple[list[str | None], str]:
    """The label of each relative path (None for a stray file), and the rule that gave them."""
    if pattern is not None:
        return [*_by_pattern(paths, pattern)], f"labels by the pattern {pattern}"
    top = None
    while all(len(path) > 1 and path[0] == paths[0][0] for path in paths):
        top, paths = paths[0][0], [path[1:] for path in paths]
    if all(len(path) == 1 for path in paths):
        return _by_name([path[0] for path in paths], top)
    if all(len(path) > 2 and path[0].lower() in _SPLIT_FOLDERS for path in paths):
        merged = listed(dict.fromkeys(path[0] for path in paths))
        return [path[1] for path in paths], f"labels from folder names, with {merged} merged"
    return [path[0] if len(path) > 1 else None for path in paths], "labels from folder names"


def _by_name(names: list[str], folder: str | None) -> tuple[list[str | None], str]:
    labels = [_LAST_PART.sub("", IMAGE_SUFFIX.sub("", name), count=1) for name in names]
    n_classes = len(set(labels))
    numbered = n_classes == len(names) and all(label.isdigit() for label in labels)
    if folder is not None and (numbered or n_classes == 1):
        return [folder] * len(names), "one label, from the folder's name"
    if numbered:
        raise ValueError(
            f"names such as {names[0]} hold no label: put each class in a folder of its own, "
            f"or give {option('label_pattern')}"
        )
    return [*labels], f"labels from file names less their last part ({names[0]} is {labels[0]})"


def _by_pattern(paths: list[Parts], pattern: str) -> list[str]:
    try:
        expression = re.compile(composed(pattern))
    except re.error as error:
        raise ValueError(f"the label pattern {pattern} is no regular expression: {error}") from None
    labels = []
    for path in paths:
        text = str(PurePosixPath(*path)) if "/" in pattern else path[-1]
        match = expression.search(text)
        label = match[min(expression.groups, 1)] if match else None
        if not label:
            raise ValueError(f"the label pattern {pattern} finds no label in {text}")
        labels.append(label)
    return labels
