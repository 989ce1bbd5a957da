"""Weigh the members' scores, so that the softmax of their sum is a calibrated probability."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from ..._utils.types import Array

PRIOR_SAMPLES = 3
"""The strength of the Dirichlet prior on the members' shares, in held-out samples."""

SHARPNESS_PRIOR = 0.1
"""The strength of a wide log-normal prior, around 1, on the sum of the weights."""

DOUBT = 0.5
"""So many held-out labels are taken to be random, so that a few right answers bring no certainty.
Platt smooths the targets of his calibration in the same way."""

MIN_SHARE = 0.03
"""A member with a smaller share changes few answers, and is not worth its time."""

_LOG_WEIGHT_BOUNDS = (-12, 5)  # only so that the search does not overflow


def fit_weights(
    scores: list[Array], y: Array, prior: Array, intercept: Array
) -> tuple[Array, Array]:
    """Find the most probable blend, `softmax(intercept + Σ gain · scores)`.

    Parameters
    ----------
    scores : list of arrays of shape (n_probes, n_classes)
        Each member's scores for the held-out samples, whose labels are `y`.
    prior : array of shape (n_members,)
        In proportion to the members' expected shares.
    intercept : array of shape (n_classes,)
        The logarithms of the classes' frequencies.

    Returns
    -------
    shares, gains : arrays of shape (n_members,)
        Both are 0 for a member that is dropped.
    """
    centered = np.array(scores, dtype=float)
    centered -= centered.mean(axis=2, keepdims=True)
    spreads = np.array([each.std() or np.inf for each in centered])
    targets = (y[:, None] == np.arange(len(intercept))) + DOUBT / len(y) * np.exp(intercept)
    targets /= targets.sum(axis=1, keepdims=True)
    weights = _most_probable(centered / spreads[:, None, None], targets, prior, intercept)
    return weights / weights.sum(), weights / spreads


def _most_probable(scores: Array, targets: Array, prior: Array, intercept: Array) -> Array:
    """The weights of standardised scores. They are fitted again if any member is dropped."""
    prior = prior / prior.sum()

    def cost(log_weights: Array) -> tuple[float, Array]:
        weights = np.exp(log_weights)
        shares, sharpness = weights / weights.sum(), np.log(weights.sum())
        log_p = log_softmax(intercept + np.einsum("m,mnc->nc", weights, scores), axis=1)
        loss = -np.sum(targets * log_p)
        gradient = weights * np.einsum("mnc,nc->m", scores, np.exp(log_p) - targets)
        loss += SHARPNESS_PRIOR * sharpness**2 - PRIOR_SAMPLES * prior @ np.log(shares)
        gradient += 2 * SHARPNESS_PRIOR * sharpness * shares + PRIOR_SAMPLES * (shares - prior)
        return loss, gradient

    bounds = [_LOG_WEIGHT_BOUNDS] * len(prior)
    weights = np.exp(minimize(cost, np.log(prior), jac=True, bounds=bounds).x)
    if not (kept := weights >= MIN_SHARE * weights.sum()).all():
        weights[kept] = _most_probable(scores[kept], targets, prior[kept], intercept)
    return weights * kept
