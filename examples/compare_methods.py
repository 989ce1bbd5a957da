"""Compare methods on the digits, test their differences, and plot accuracy against dimension."""

from kronspace import datasets, evaluation, plots

digits = datasets.load("digits")
X, y = digits.X, digits.y
protocol = {"train_per_class": 10, "splits": 5}

pixels, *others = evaluation.compare(["baseline", "mpca-lda", "classifier"], X, y, **protocol)
print(pixels)
for result in others:
    print(f"{result}, p = {evaluation.paired_test(result, pixels):.2f} against the pixels")

curves = [evaluation.sweep(name, X, y, range(2, 9), **protocol) for name in ("margin", "tsa")]
plots.plot_sweep(curves).figure.savefig("accuracy_against_dimension.png")
