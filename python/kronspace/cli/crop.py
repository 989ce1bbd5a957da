"""`kronspace crop`."""

import re
from itertools import count
from pathlib import Path, PurePath
from typing import Annotated

import typer

from .._utils.progress import show_progress
from .._utils.text import counted, shape_text
from ._common import DATA_HELP, DataOptions, read_data, say, with_data_options

# What some system forbids in a file name, or what would hide it; and the sign that spells those.
_UNSAFE = re.compile(r'[\x00-\x1f<>:"/\\|?*%]|^\.')
_SUFFIX = re.compile(r"\.(jpe?g|jp2|png|p[bgp]m|gif|bmp|tiff?|webp|avif|hei[cf])$", re.IGNORECASE)


@with_data_options
def crop(
    source: Annotated[str, typer.Argument(metavar="DATA", help=DATA_HELP)],
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new or empty folder for the crops.")],
    *,
    data_options: DataOptions,
) -> None:
    """Write each photograph's aligned face, in a folder for each person; 64x48 unless --size."""
    from PIL import Image

    from ..faces import align_faces

    if out.exists() and any(out.iterdir()):
        raise ValueError(f"{out} is not empty: give a new folder")
    size = {"size": data_options.pop("size")} if "size" in data_options else {}
    data = read_data(source, {**data_options, "lazy": True})
    with show_progress():
        crops, found = align_faces(data.X, data.y, **size)

    taken: set[str] = set()
    for face, index in zip(crops, found.nonzero()[0].tolist(), strict=True):
        folder = out if data.y is None else out / _file_name(data.y[index])
        stem = _file_name(_SUFFIX.sub("", PurePath(data.name_of(index)).name))
        paths = (folder / (f"{stem}-{k}.png" if k > 1 else f"{stem}.png") for k in count(1))
        path = next(path for path in paths if str(path).casefold() not in taken)
        taken.add(str(path).casefold())
        folder.mkdir(parents=True, exist_ok=True)
        Image.fromarray(face).save(path)
    say(f"{out}: {counted(len(crops), 'crop')} of {shape_text(crops.shape[1:])}")


def _file_name(text: object) -> str:
    return _UNSAFE.sub(lambda match: f"%{ord(match[0]):02X}", str(text)) or "_"
