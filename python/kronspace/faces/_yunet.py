"""YuNet, the network that finds faces: its file, and one pass over a small picture.

Wu, Peng and Yu, "YuNet: a tiny millisecond-level face detector", Machine Intelligence Research 20,
2023. The file is OpenCV Zoo's, under the MIT licence.
"""

import hashlib
import math
import os
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from .._utils.types import Array

FILE_NAME = "face_detection_yunet_2023mar.onnx"
URL = f"https://huggingface.co/opencv/face_detection_yunet/resolve/main/{FILE_NAME}"
SHA256 = "8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4"

_MIN_SCORE = 0.5  # low, as each candidate is looked at again
_MAX_NETWORKS = 4  # each keeps up to 30 MB; further cores are better spent on decoding
_MIN_SIDE = 64  # pixels; OpenCV 4 reports faces that are not there in a thinner picture
_RETRY_AFTER = 120  # seconds; offline, a loop over images must not wait for a timeout in each call

_lock = threading.Lock()
_in_use = threading.Semaphore(_MAX_NETWORKS)
# A network serves one thread at a time. Those not in use wait here, by KRONSPACE_MODELS.
_idle: defaultdict[str, list[Any]] = defaultdict(list)
_failures: dict[str, tuple[float, str]] = {}  # when the download from a URL failed, and the remedy


class MissingDetectorError(OSError):
    """OpenCV or the detector's file cannot be had. Its argument says how to get them."""

    def __str__(self) -> str:
        return (
            f"To find faces in photographs, {self.args[0]}. If the images are cropped faces "
            "already, pass detect=False (--cropped on the command line)."
        )


def require_detector() -> None:
    """Raise `MissingDetectorError` unless faces can be sought. It may download the file."""
    with _network():
        pass


def run_yunet(picture: Array) -> tuple[Array, Array, Array]:
    """The candidate faces in a grey uint8 picture. Points are complex numbers, x + iy.

    Returns
    -------
    corners : (n, 2), the top left and bottom right of each box
    landmarks : (n, 5), the eyes, the nose and the corners of the mouth, each pair from the left
    scores : (n,), from 0 to 1, the highest first
    """
    with _network() as network:
        import cv2

        stretched = cv2.normalize(picture, None, 0, 255, cv2.NORM_MINMAX)  # for dim pictures
        if min(picture.shape) < _MIN_SIDE:
            stretched = np.pad(stretched, [(0, max(0, _MIN_SIDE - side)) for side in picture.shape])
        network.setInputSize(stretched.shape[::-1])
        _, rows = network.detect(cv2.cvtColor(stretched, cv2.COLOR_GRAY2BGR))
    rows = np.empty((0, 15)) if rows is None else rows.astype(float)
    points = rows[:, 0:14:2] + 1j * rows[:, 1:14:2]
    return points[:, :2].cumsum(axis=1), points[:, 2:], rows[:, 14]


@contextmanager
def _network() -> Iterator[Any]:
    """A network that no other thread is using."""
    idle = _idle[os.environ.get("KRONSPACE_MODELS", "")]
    with _in_use:
        with _lock:
            network = idle.pop() if idle else _new_network()
        yield network
        idle.append(network)


def _new_network() -> Any:
    try:
        import cv2

        create = cv2.FaceDetectorYN.create
        weights = np.frombuffer(_weights(), np.uint8)
    except (ImportError, AttributeError) as error:
        raise MissingDetectorError('run pip install "kronspace[photos]"') from error
    log = getattr(cv2.utils, "logging", cv2)
    level = log.getLogLevel()
    log.setLogLevel(min(level, 2))  # errors only: OpenCV 5 warns of a setting that it makes itself
    try:
        return create("onnx", weights, np.empty(0, np.uint8), (32, 32), _MIN_SCORE)
    finally:
        log.setLogLevel(level)


def _weights() -> bytes:
    """The file from KRONSPACE_MODELS, or else from the user's cache."""
    if (folder := os.environ.get("KRONSPACE_MODELS")) and Path(folder, FILE_NAME).is_file():
        weights = Path(folder, FILE_NAME).read_bytes()
        if hashlib.sha256(weights).hexdigest() != SHA256:
            raise MissingDetectorError(f"replace the damaged {Path(folder, FILE_NAME)} by {URL}")
        return weights
    return _download().read_bytes()


def _download() -> Path:
    """The file in the user's cache. It is fetched if it is missing or damaged."""
    import pooch

    failed_at, remedy = _failures.get(URL, (-math.inf, ""))
    if time.monotonic() < failed_at + _RETRY_AFTER:
        raise MissingDetectorError(remedy)
    try:
        return Path(pooch.retrieve(URL, f"sha256:{SHA256}", FILE_NAME, pooch.os_cache("kronspace")))
    except (OSError, ValueError) as error:
        remedy = (
            f"put {URL} in a folder and name that in KRONSPACE_MODELS, "
            f"as the download failed ({type(error).__name__})"
        )
        _failures[URL] = time.monotonic(), remedy
        raise MissingDetectorError(remedy) from error
