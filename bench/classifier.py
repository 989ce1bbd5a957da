"""Compare `TensorClassifier` with four of scikit-learn's classifiers, and print Markdown tables.

    KRONSPACE_DATA=FOLDER python bench/classifier.py accuracy [--cache FOLDER] [--quick] [SET ...]
    KRONSPACE_DATA=FOLDER python bench/classifier.py speed [--quick]

scikit-learn's side of `accuracy` takes some five minutes; `--cache` keeps its results. `speed`
times the fit on PIE, and on growing numbers of generated samples. `--quick` needs no data.
"""

import argparse
import warnings
from functools import partial

import numpy as np
from joblib import Memory
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, Normalizer, StandardScaler
from sklearn.svm import SVC

from classifier_sets import DEVELOPMENT, GENERATED, SOURCES, UNSEEN, load, split
from kronspace import TensorClassifier
from measure import machine, once, race

N_SPLITS = 10
MAX_LDA_FEATURES = 2000  # beyond, LDA takes minutes, and is run within the span of the samples

shrinkage_lda = partial(LinearDiscriminantAnalysis, solver="lsqr", shrinkage="auto")
OTHERS = {
    "1-NN": partial(KNeighborsClassifier, 1),
    "LDA": shrinkage_lda,
    "Logistic": partial(LogisticRegression, max_iter=300),
    "SVC": SVC,
}
SCALINGS = {"none": FunctionTransformer, "unit": Normalizer, "standard": StandardScaler}


def flat(X):
    return X.reshape(len(X), -1).astype(float)


def accuracy_of(method, scaling, name, per_class, seed):
    X, y, _ = load(name)
    train, test = split(name, per_class, seed)
    span = [PCA()] if method == "LDA" and X[0].size > MAX_LDA_FEATURES else []
    model = make_pipeline(SCALINGS[scaling](), *span, OTHERS[method]())
    with warnings.catch_warnings(action="ignore"):  # of convergence, and of small classes
        return model.fit(flat(X[train]), y[train]).score(flat(X[test]), y[test])


def accuracy_and_confidence(name, per_class, seed):
    X, y, groups = load(name)
    train, test = split(name, per_class, seed)
    model = TensorClassifier().fit(X[train], y[train], None if groups is None else groups[train])
    p = model.predict_proba(X[test])
    return np.mean(model.classes_[p.argmax(axis=1)] == y[test]), p.max(axis=1).mean()


def accuracy_table(names, seeds, memory):
    """Each of the other methods is shown with the scaling that does best on the test samples."""
    print("\n| Set | Per class |", " | ".join(OTHERS), "| `TensorClassifier` | Lead | Confidence |")
    print("|---|" + "--:|" * (len(OTHERS) + 4))
    leads, cached = [], memory.cache(accuracy_of)
    for name in names:
        scalings = ["unit" if SOURCES[name].images else "none", "standard"]
        for size in SOURCES[name].sizes:
            runs = [
                [[cached(m, s, name, size, i) for i in seeds] for s in scalings] for m in OTHERS
            ]
            others = 100 * np.mean(runs, axis=2).max(axis=1)
            ours = [accuracy_and_confidence(name, size, seed) for seed in seeds]
            accuracy, confidence = 100 * np.mean(ours, axis=0)
            leads.append(accuracy - others.max())
            cells = " | ".join(f"{value:.1f}" for value in (*others, accuracy))
            print(
                f"| {name} | {size} | {cells} | {leads[-1]:+.1f} | {confidence:.1f} |", flush=True
            )
    print(f"\nThe mean lead is {np.mean(leads):+.1f} points, and the least is {min(leads):+.1f}.")


def speed_tables(quick):
    print(machine(), "\n\n| Fit | `TensorClassifier` (s) | Shrinkage LDA (s) | Ratio |")
    print("|---|--:|--:|--:|")
    name = "digits" if quick else "PIE"
    for size in SOURCES[name].sizes:
        X, y = (column[split(name, size, 0)[0]] for column in load(name)[:2])
        calls = {
            "ours": partial(TensorClassifier().fit, X, y),
            "theirs": partial(shrinkage_lda().fit, flat(X), y),
        }
        ours, theirs = (run.median for run in race(calls, 1 if quick else 5, 0.1).values())
        print(f"| {name}, {size} per class | {ours:.2f} | {theirs:.2f} | {theirs / ours:.1f} |")

    print("\n| Samples of 16×16 | Fit (s) | Peak memory (MB) |\n|--:|--:|--:|")
    random = np.random.default_rng(0)
    for n in (500,) if quick else (5_000, 10_000, 20_000, 40_000):
        y = np.arange(n) % 10
        X = random.normal(scale=0.2, size=(10, 16, 16))[y] + random.normal(size=(n, 16, 16))
        run = once(partial(TensorClassifier().fit, X, y))
        print(f"| {n:,} | {run.median:.1f} | {run.peak_bytes / 1e6:.0f} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=["accuracy", "speed"])
    parser.add_argument("sets", nargs="*", metavar="SET")
    parser.add_argument("--cache")
    parser.add_argument("--quick", action="store_true")
    options = parser.parse_intermixed_args()
    if options.table == "speed":
        speed_tables(options.quick)
    else:
        chosen = options.sets or (["digits", "wine"] if options.quick else [])
        seeds = range(2 if options.quick else N_SPLITS)
        for names in [chosen] if chosen else [DEVELOPMENT, GENERATED, UNSEEN]:
            accuracy_table(names, seeds, Memory(options.cache, verbose=0))
