import pytest
from matplotlib.figure import Figure

from kronspace._utils.text import csv_cell, plot_text, printable


@pytest.mark.parametrize("text", ["=1+1", "+cmd", "-2+3", "@SUM(A1)", " =1"])
def test_formulas_are_marked_as_text(text):
    assert csv_cell(text) == "'" + text


@pytest.mark.parametrize("value", ["Zoë", "-1", "+2.5e3", -1, 0.5, None])
def test_other_cells_are_unchanged(value):
    assert csv_cell(value) == value


def test_control_characters_are_spelled_out():
    assert printable("李\x1b[31m\n\udcff") == r"李\x1b[31m\n\udcff"


def test_dollars_are_not_mathematics():
    figure = Figure()
    text = figure.text(0, 0, plot_text(r"$\nonsense{$"))
    assert text.get_window_extent().width > 0
