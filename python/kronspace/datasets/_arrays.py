"""Find the samples, the labels and the groups among a file's arrays."""

import math
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from .._utils.text import listed, shape_text
from ._array_files import open_variables, read_npy
from ._cells import unpack_classes
from ._dataset import Dataset, assembled
from ._folding import likely_shapes
from ._labels import clean_label
from ._names import GROUP_WORDS, LABEL_WORDS, companions, is_called, is_plain, words
from ._reading import Request, option, parsing
from ._tables import read_label_list
from ._variables import Variable, Variables, unpacked

_SMALL_BYTES = 64 << 20  # what is read unasked, to see whether it holds samples or labels


def read_arrays(path: Path, request: Request) -> Dataset:
    """The samples are the array that has one entry for each label, along its first or last axis."""
    with open_variables(path) as variables:
        return _Choice(path, request, variables).read()


def read_label_file(file: Path, encoding: str | None) -> Variable:
    is_npy = file.suffix.lower() == ".npy"
    variable = Variable.of(read_npy(file) if is_npy else read_label_list(file, encoding))
    return _decoded(variable)


def as_labels(y: np.ndarray, source: object) -> np.ndarray:
    """Text as str, and whole numbers as int64 whatever type stored them."""
    y = np.array(y).ravel()
    if y.dtype.kind in "US":
        with parsing(source, "file of UTF-8 labels"):
            texts = np.char.decode(y, "utf-8") if y.dtype.kind == "S" else y
        y = np.array([clean_label(text) for text in texts.tolist()])
    if (missing := y == "" if y.dtype.kind == "U" else ~np.isfinite(y)).any():
        raise ValueError(f"{source}: the label of sample {missing.argmax()} is missing")
    if y.dtype.kind in "iuf" and float(np.abs(y).max()) < 2**63 and (y == np.round(y)).all():
        return y.astype(np.int64)
    return y


def _decoded(variable: Variable, first: int = 0) -> Variable:
    """One-hot rows or columns, of 0 and 1 or of -1 and 1, as the numbers of their classes."""
    if not variable.is_numeric or variable.is_vector or len(variable.shape) != 2:
        return variable
    matrix = variable.read()
    is_hot = matrix == 1
    if np.isin(matrix, (-1, 0, 1)).all():
        for axis in (1, 0):
            if (is_hot.sum(axis) == 1).all():
                return Variable.of(is_hot.argmax(axis) + first)
    return variable


@dataclass
class _Choice:
    """The choice among one file's variables. Only those that are chosen, or small, are read."""

    path: Path
    request: Request
    variables: Variables

    @property
    def is_matlab(self) -> bool:
        return self.path.suffix.lower() == ".mat"

    def read(self) -> Dataset:
        self._open_up()
        x = self.request.samples or self._samples()
        y = self.request.labels or self._labels(x)
        variable, classes = self.variables[x], None
        if variable.cells is not None and self._has_class_rows(variable, y):
            shape = self.request.shape or (None if variable.kind == "cells" else variable.shape[1:])
            X, classes = unpack_classes(
                variable.cells, x, self.path, replace(self.request, shape=shape)
            )
            y = self.request.labels
        elif not variable.is_numeric:
            raise self._error(f"{x} holds no real-valued samples")
        else:
            X = self._samples_first(x, y)
        named = self.request.named | ({"labels": y} if y else {})
        if self.request.groups is None and (groups := self._groups(x, y, len(X))):
            named["groups"] = groups
        found = {role: self._vector(name, role, len(X)) for role, name in named.items()}
        sources = {} if self.path.suffix.lower() == ".npy" else {"samples": x}
        if classes is not None and not y:
            sources["labels"], found["labels"] = "its rows", as_labels(classes, self.path)
        note = ", ".join(f"{role} from {name}" for role, name in (sources | named).items())
        return assembled(X, found, note)

    def _open_up(self) -> None:
        """Unpack the cells and structs, and decode the one-hot labels, that may matter."""
        asked = [name for name in (self.request.samples, *self.request.named.values()) if name]
        self.variables = unpacked(
            self.variables,
            lambda name, size: (
                size <= _SMALL_BYTES or any(f"{each}.".startswith(f"{name}.") for each in asked)
            ),
        )
        for name in asked:
            self.variables[name] = self._named(name)
        self._decode([name for name in self.variables if is_called(name, LABEL_WORDS)])
        if not any(map(self._vectors_for, self._arrays())):
            self.variables = unpacked(self.variables, lambda name, size: True)
            self._decode(list(self.variables) if len(self._arrays()) > 1 else [])

    def _named(self, name: str) -> Variable:
        variable = self.variables.get(name) or self.variables.get(name.strip("/").replace("/", "."))
        if variable is None and name != self.request.samples and Path(name).expanduser().is_file():
            variable = read_label_file(Path(name).expanduser(), self.request.encoding)
        if variable is None:
            raise self._error(f"there is no array {name}")
        if variable.problem:
            raise ValueError(f"{self.path}: {name} {variable.problem}")
        return variable if name == self.request.samples else _decoded(variable, self.is_matlab)

    def _decode(self, names: list[str]) -> None:
        for name in names:
            if (
                name != self.request.samples
                and math.prod(self.variables[name].shape) <= _SMALL_BYTES
            ):
                self.variables[name] = _decoded(self.variables[name], self.is_matlab)

    def _arrays(self) -> list[str]:
        """What could be samples, each under its first name. A square sparse matrix is a graph."""
        names: dict[Variable, str] = {}
        for name, each in self.variables.items():
            is_graph = each.kind == "sparse" and len(set(each.shape)) == 1
            if each.is_numeric and each.shape and not each.is_vector and not is_graph:
                names.setdefault(each, name)
        return list(names.values())

    def _vectors(self) -> list[str]:
        names = {each: name for name, each in reversed(self.variables.items()) if each.is_vector}
        return list(names.values())[::-1]

    def _vectors_for(self, x: str) -> list[str]:
        """What could be the labels of `x`."""
        if self.request.labels:
            names = [self.request.labels]
        elif self.request.per_class:
            names = [name for name in self._vectors() if is_called(name, LABEL_WORDS)]
        else:
            names = [name for name in self._vectors() if name != self.request.groups]
        names = [y for y in names if y != x and self._axes(x, math.prod(self.variables[y].shape))]
        others = [y for y in names if not is_called(y, GROUP_WORDS)] or names
        return [y for y in others if y != self.request.sets or is_called(y, LABEL_WORDS)] or others

    def _samples(self) -> str:
        arrays = self._arrays()
        labelled = [x for x in arrays if self._vectors_for(x)]
        usual = [
            x for x in labelled if any(is_called(y, LABEL_WORDS) for y in self._vectors_for(x))
        ]
        cells = [name for name, each in self.variables.items() if each.kind == "cells"]
        choices = usual or labelled or arrays + cells
        if len(choices) == 1:
            return choices[0]
        if not choices:
            raise self._error("there is no array of samples")
        raise self._which("samples", choices)

    def _labels(self, x: str) -> str | None:
        vectors = self._vectors_for(x)
        if not any(is_called(y, LABEL_WORDS) for y in vectors) and not self.request.per_class:
            self._refuse_unusable_labels(x, vectors)
        if not vectors:
            return None
        rivals = [each for each in self._rivals(x) if set(self._vectors_for(each)) & set(vectors)]
        choices = companions(x, vectors, rivals, LABEL_WORDS)
        if len(choices) != 1:
            raise self._which("labels", choices or vectors, f" of {x}")
        return choices[0]

    def _refuse_unusable_labels(self, x: str, vectors: list[str]) -> None:
        """The variable that was meant as the labels must not give way to another."""
        for name, each in self.variables.items():
            if each.kind == "object" or (each.problem and is_called(name, LABEL_WORDS)):
                other = f". Or give {option('labels')} as one of {listed(vectors)}" * bool(vectors)
                raise ValueError(f"{self.path}: {name} {each.problem}{other}")
            if name != x and is_plain(name, LABEL_WORDS) and self.variables[x].cells is None:
                raise self._error(
                    f"{name} is not one label, or one-hot code, for each sample of {x}"
                )

    def _groups(self, x: str, y: str | None, n_samples: int) -> str | None:
        fitting = [
            name
            for name in self._vectors()
            if name != y and math.prod(self.variables[name].shape) == n_samples
        ]
        rivals = [each for each in self._rivals(x) if self._axes(each, n_samples)]
        choices = companions(
            x, [n for n in fitting if is_called(n, GROUP_WORDS)], rivals, GROUP_WORDS
        )
        choices = [
            name for name in choices if words(name.rpartition(".")[2]) <= GROUP_WORDS | words(x)
        ]
        if len(choices) > 1:
            raise self._which("groups", [*choices, "none"])
        return choices[0] if choices else None

    def _rivals(self, x: str) -> list[str]:
        return [each for each in self._arrays() if self.variables[each] is not self.variables[x]]

    def _has_class_rows(self, variable: Variable, y: str | None) -> bool:
        """Whether a cell array is not simply one sample in each cell."""
        shape, grid = self.request.shape, np.shape(variable.cells)  # type: ignore[arg-type]
        if variable.kind == "cells":
            return True
        if shape and math.prod(shape) != math.prod(variable.shape[1:]):
            return True
        if self.request.per_class:
            return grid[1:] == (self.request.per_class,) != grid[:1]
        return not y and bool(shape)

    def _axes(self, x: str, n_samples: int | None) -> list[int]:
        """The axes along which `x` could hold that many samples."""
        variable, asked = self.variables[x], self.request.sample_axis
        order = len(variable.shape)
        if not variable.is_numeric or order == 0:
            return []
        axes = {0} if variable.cells is not None else {0, order - 1}
        if asked is not None:
            axes = {axis for axis in range(order) if asked in (axis, axis - order)}
        return [axis for axis in sorted(axes) if n_samples in (None, variable.shape[axis])]

    def _samples_first(self, x: str, y: str | None) -> np.ndarray:
        axes = self._axes(x, math.prod(self.variables[y].shape) if y else None)
        if y and not axes:
            raise self._error(f"{y} is not one label, or one-hot code, for each sample of {x}")
        X = self.variables[x].read()
        if self.is_matlab and not y and len(axes) > 1:
            pictures = [a for a in axes if X.ndim == 2 and likely_shapes(X.swapaxes(0, a), True)]
            whole = [a for a in axes if X.shape[a] % (self.request.per_class or 1) == 0]
            axes = pictures if len(pictures) == 1 else whole
        if not axes or (len(axes) > 1 and self.is_matlab):  # elsewhere, the first is the custom
            raise ValueError(
                f"{self.path}: which axis of {shape_text(X.shape)} counts the samples? "
                f"Give {option('sample_axis')} as 0 (the first) or -1 (the last)"
            )
        X = np.moveaxis(X, axes[0], 0)
        return X[:, None] if X.ndim == 1 else X

    def _vector(self, name: str, role: str, n_samples: int) -> np.ndarray:
        variable = self.variables[name]
        if not variable.is_vector or math.prod(variable.shape) != n_samples:
            raise self._error(f"{name} is not the {role} of {n_samples:,} samples")
        return as_labels(variable.read(), f"{self.path}, {name}")

    def _which(self, role: str, choices: list[str], whose: str = "") -> ValueError:
        return ValueError(
            f"{self.path}: which array holds the {role}{whose}? Give {option(role)} as one of "
            f"{listed(choices, 20)}"
        )

    def _error(self, cause: str) -> ValueError:
        contents = listed((f"{name} ({each})" for name, each in self.variables.items()), 20)
        return ValueError(f"{self.path}: {cause}; its arrays are {contents or 'none'}")
