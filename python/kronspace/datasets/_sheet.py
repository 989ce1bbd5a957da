"""A picture of a data set, to see at once whether it was read right."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from .._utils.text import printable
from ._dataset import Dataset

_TILE, _GAP, _MARGIN = 64, 2, 110  # pixels


def contact_sheet(data: Dataset, *, n_classes: int = 20, per_class: int = 10) -> Image.Image:
    """Draw a row of samples for each class, beside its label.

    Parameters
    ----------
    data : Dataset
        Samples of order 3 or more are shown as the mean over their later axes.
    n_classes, per_class : int
        The most rows and columns; classes and samples are taken evenly from all.

    Returns
    -------
    PIL.Image.Image
    """
    if data.X.ndim < 3:
        raise ValueError("the samples are vectors: a contact sheet needs their shape as images")
    y = np.full(len(data.X), "") if data.y is None else data.y
    classes = _evenly(y[np.sort(np.unique(y, return_index=True)[1])], n_classes)
    rows = [_evenly(np.flatnonzero(y == label), per_class) for label in classes]
    step, font = _TILE + _GAP, ImageFont.load_default(13)
    sheet = Image.new("L", (_MARGIN + step * max(map(len, rows)), step * len(rows)), 255)
    for row, (label, members) in enumerate(zip(classes, rows, strict=True)):
        ImageDraw.Draw(sheet).text((4, row * step + 24), printable(label)[:14], 0, font)
        for column, index in enumerate(members):
            sheet.paste(_tile(data.X[index]), (_MARGIN + column * step, row * step))
    return sheet


def _evenly(items: np.ndarray, most: int) -> np.ndarray:
    return items[np.linspace(0, len(items) - 1, min(most, len(items))).round().astype(int)]


def _tile(sample: np.ndarray) -> Image.Image:
    flat = np.nan_to_num(sample.reshape(*sample.shape[:2], -1).mean(axis=2, dtype=np.float64))
    levels = 255 * (flat - flat.min()) / (np.ptp(flat) or 1)
    scale = _TILE / max(flat.shape)
    size = max(1, round(scale * flat.shape[1])), max(1, round(scale * flat.shape[0]))
    return Image.fromarray(levels.round().astype(np.uint8)).resize(size)
