"""Measure the recogniser on whole photographs, beside OpenCV's recognisers and dlib's network.

    KRONSPACE_DATA=FOLDER python bench/photo_accuracy.py [--quick] [PART ...]

A PART is rates, probes, opencv or network; all but the last run by default. The network needs
the packages dlib and face_recognition_models. Every split has five training images per person.
"""

import argparse
import os
import warnings
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from kronspace import Gallery, Recognizer, datasets
from kronspace.evaluation import random_splits
from kronspace.evaluation.results import mean_and_sd
from kronspace.faces._reading import as_images
from kronspace.images import read_image
from photo_peers import Haar, Network, boxed, opencv_accuracy

SOURCES = {
    "lfw": "photos/lfw_people.zip",
    "strangers": "photos/lfw_strangers.zip",
    "caltech": "photos/caltech.zip",
    "pie": "pie/PIE.zip",
    "yaleb": "yaleb/YaleB_32x32.mat",
}
PHOTOGRAPHS, CROPS = ("lfw", "caltech"), ("pie", "yaleb")
PER_PERSON = 5
CROPS_PER_PERSON = 30  # of PIE and Yale B, drawn at random, as the peers are slow


@cache
def load(name):
    """Images and labels. Photographs keep the faces found in them, from split to split."""
    data = datasets.load(Path(os.environ["KRONSPACE_DATA"], SOURCES[name]), lazy=name not in CROPS)
    if name not in CROPS:
        return np.array(as_images(data.X)), data.y
    ((some, _),) = random_splits(data.y, CROPS_PER_PERSON, 1, 0)
    return data.X[some], data.y[some]


@cache
def boxes(name):
    X, y = load("caltech")
    return [match.box for match in Recognizer().fit(X[::4], y[::4]).identify(load(name)[0])]


def report(title, y, n_splits, trial):
    trials = [trial(*split) for split in random_splits(y, PER_PERSON, n_splits, 0)]
    rates = (f"{key} {mean_and_sd(np.array([t[key] for t in trials]))}" for key in trials[0])
    print(f"{title}: {'; '.join(rates)}", flush=True)


def answers(model, probes, y, strangers=None):
    matches = model.identify(probes)
    rates = {
        key: np.mean([getattr(match, field) for match in matches] == y.astype(object))
        for key, field in [("nearest", "nearest"), ("named", "label")]
    }
    if strangers is not None:
        rates["strangers"] = np.mean([m.label is not None for m in model.identify(strangers)])
    return rates


def measure(title, kind, X, y, n_splits, strangers=None, counted=None):
    """Only the probes that `counted` marks are scored."""

    def trial(train, test):
        test = test if counted is None else test[counted[test]]
        return answers(kind().fit(X[train], y[train]), X[test], y[test], strangers)

    report(title, y, n_splits, trial)


def rates(n_splits):
    strangers, (X, y) = load("strangers")[0], load("lfw")
    measure("lfw", Recognizer, X, y, n_splits, strangers)
    held_out = np.isin(y, np.unique(y)[1::2])  # the recipe was tuned on the others
    measure("lfw, probes of the held-out half", Recognizer, X, y, n_splits, counted=held_out)
    measure("caltech", Recognizer, *load("caltech"), n_splits, strangers)
    for name in CROPS:
        measure(name, Recognizer, *load(name), n_splits)


def changed_probes(image, box, sign):
    left, top, width, height = box or (0, 0, *image.size)

    def framed(*margins):
        a, b, c, d = (round(share * width) for share in margins)
        return image.crop((left - a, top - b, left + width + c, top + height + d))

    greyed = image.copy()
    ImageDraw.Draw(greyed).rectangle((left, top, left + width, top + height), 128)
    return {
        "as it is": image,
        "no margin": framed(0, 0, 0, 0),
        "margins of 0.2 faces": framed(0.2, 0.2, 0.2, 0.2),
        "margins of 5 faces": framed(5, 5, 5, 5),
        "shifted to a corner": framed(0.2, 0.2, 2, 2),
        "tilted by 20 degrees": image.rotate(20 * sign, Image.Resampling.BICUBIC),
        "face greyed out": greyed,
    }


def probes(n_splits):
    for name in PHOTOGRAPHS:
        X, y = load(name)
        variants = {}
        for k, (photo, box) in enumerate(zip(X, boxes(name), strict=True)):
            image = Image.fromarray(read_image(photo.source))
            for kind, probe in changed_probes(image, box, (-1) ** k).items():
                variants.setdefault(kind, []).extend(as_images(probe))
        splits = random_splits(y, PER_PERSON, n_splits, 0)
        models = {train.tobytes(): Recognizer().fit(X[train], y[train]) for train, _ in splits}
        for kind, images in variants.items():

            def trial(train, test, images=images, kind=kind, models=models, y=y):
                some = np.array(images)[test]
                return answers(
                    models[train.tobytes()], some, y[test], some if "grey" in kind else None
                )

            report(f"{name}, {kind}", y, n_splits, trial)


def opencv(n_splits):
    for name in PHOTOGRAPHS + CROPS:
        X, y = load(name)
        sets = {"crops": X}
        if name in PHOTOGRAPHS:
            greys = [read_image(photo.source) for photo in X]
            sets = {"Haar": list(map(Haar(), greys)), "YuNet": list(map(boxed, greys, boxes(name)))}
        for finder, faces in sets.items():

            def trial(*split, faces=faces, y=y):
                kinds = "LBPH", "Fisher"
                return {kind: opencv_accuracy(kind, np.array(faces), y, *split) for kind in kinds}

            report(f"{name}, cv2.face on {finder}", y, n_splits, trial)


def network(n_splits):
    net = Network()

    @cache
    def embedded(name):
        if name in CROPS:
            return net.of_crops(load(name)[0])
        pictures = (read_image(photo.source, color=True) for photo in load(name)[0])
        return np.array(list(map(net.of_photograph, pictures, boxes(name))))

    for name in PHOTOGRAPHS + CROPS:
        strangers = embedded("strangers") if name in PHOTOGRAPHS else None
        title = f"{name}, dlib in a Gallery"
        measure(title, Gallery, embedded(name), load(name)[1], n_splits, strangers)


def main():
    parts = {part.__name__: part for part in (rates, probes, opencv, network)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", metavar="PART", default=["rates", "probes", "opencv"])
    parser.add_argument("--quick", action="store_true", help="one split instead of 10")
    options = parser.parse_args()
    if "KRONSPACE_DATA" not in os.environ:
        parser.error("set KRONSPACE_DATA to the folder of research data")
    warnings.filterwarnings("ignore", "Left out")
    for name in options.parts:
        parts[name](1 if options.quick else 10)


if __name__ == "__main__":
    main()
