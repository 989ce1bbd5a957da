"""Compare methods on the digits, and plot their rates against dimension."""

from kronspace import datasets, evaluation, plots

digits = datasets.load("digits")
protocol = {"train_per_class": 10, "splits": 5}

for result in evaluation.compare(
    ["baseline", "mpca-lda", "margin"], digits.X, digits.y, **protocol
):
    print(result)

curves = [
    evaluation.sweep(name, digits.X, digits.y, range(2, 9), **protocol)
    for name in ("margin", "tsa")
]
plots.plot_sweep(curves).figure.savefig("rate_against_dimension.png")
