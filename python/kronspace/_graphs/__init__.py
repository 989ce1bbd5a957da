"""Graphs over the samples, and the scatter matrices of their Laplacians."""
