"""Write small model files of the current format version, and their answers, from generated data.

Run it once for each new version. The files of earlier versions stay, and must go on loading.
"""

import json
from pathlib import Path

import numpy as np
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline

import kronspace as ks
from kronspace.model_files._format import VERSION

_random = np.random.RandomState(0)  # whose stream NumPy never changes
_people = _random.randint(0, 200, (3, 8, 6))
X, PROBES = ((_people.repeat(n, 0) + _random.randint(0, 56, (3 * n, 8, 6))) for n in (2, 1))
Y = np.repeat(["Zoë", "李", "=1+1"], 2)
_OTHERS = _random.randint(0, 256, (8, 8, 6))


def estimators():
    """Between them, these hold every estimator of the package."""
    matcher = ks.NearestNeighborClassifier(metric="cosine")
    return {
        "recognizer": ks.Recognizer(),
        "calibrated": ks.Recognizer(),
        "one-person": ks.Recognizer(),
        "gallery": ks.Gallery(),
        "pca": make_pipeline(ks.MPCA(3), PCA(3), ks.NearestNeighborClassifier()),
        "margin": make_pipeline(ks.UnitLength(), ks.MarginProjection((2, 2)), matcher),
        "published": ks.MarginProjection.published((2, 2), sigma=np.inf),
        "lbmmc": ks.LBMMC((2, 2)),
        "tsa": make_pipeline(ks.Equalize(), ks.TSA((2, 2))),
        "lpp": ks.LPP((2, 2), n_neighbors=2),
        "mmc": ks.MMC(2),
        "mpca": make_pipeline(ks.Gabor(), ks.MPCA(2), ks.Whiten()),
        "lda": make_pipeline(ks.Resize((3, 2)), ks.LDA()),
        "mpca-lda": ks.MPCALDA((3, 3)),
        "classifier": make_pipeline(ks.Resize((8, 8)), ks.TensorClassifier()),
    }


def fitted(name):
    model = estimators()[name]
    if name == "calibrated":  # ten people, and one more who is enrolled
        return model.fit([*X[:4], *_OTHERS], [*Y[:4], *"abcdefgh"]).enroll(X[4:], Y[4:])
    return model.fit(X[:2], Y[:2]) if name == "one-person" else model.fit(X, Y)


def answers(model):
    """The labels and the numbers that a fitted model gives for the probes."""
    labels = model.predict(PROBES).tolist() if hasattr(model, "predict") else []
    if isinstance(model, ks.Recognizer | ks.Gallery):
        return labels, [*(float(match.score) for match in model.identify(PROBES)), model.threshold_]
    if "tensorclassifier" in getattr(model, "named_steps", ()):
        return labels, model.decision_function(PROBES).ravel().tolist()
    return labels, (model[:-1] if labels else model).transform(PROBES).ravel().tolist()


if __name__ == "__main__":
    folder = Path(__file__).with_name(f"v{VERSION}")
    folder.mkdir(exist_ok=True)
    expected = {}
    for name in estimators():
        ks.save(estimator := fitted(name), folder / f"{name}.model")
        expected[name] = answers(estimator)
    (folder / "answers.json").write_text(json.dumps(expected) + "\n")
    for lock in folder.glob(".*.lock"):
        lock.unlink()
