"""Weigh the members' scores, so that the softmax of their sum is a calibrated probability."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from ..._utils.types import Array

PRIOR_SAMPLES = 4
"""The strength of the Dirichlet prior on the members' shares, in held-out samples."""

SHARPNESS = 1.0
SHARPNESS_PRIOR = 0.1
"""The centre and the weight of a wide log-normal prior on the sum of the weights. It keeps that
sum finite when every held-out sample is right."""

MIN_SHARE = 0.03
"""A member with a smaller share changes few answers, and is not worth its time."""


def fit_weights(scores: list[Array], y: Array, prior: Array, offsets: Array) -> tuple[Array, Array]:
    """Each member's share of the blend, and the factor on its scores."""
    centered = np.array(scores, dtype=float)
    centered -= centered.mean(axis=2, keepdims=True)
    spreads = np.array([each.std() or np.inf for each in centered])
    weights = _most_probable(centered / spreads[:, None, None], y, prior, offsets)
    return weights / weights.sum(), weights / spreads


def _most_probable(scores: Array, y: Array, prior: Array, offsets: Array) -> Array:
    """The most probable weights, 0 for a member that is dropped.

    `scores` is `(n_members, n_probes, n_classes)`, each member's with a standard deviation of 1.
    `prior` is in proportion to their expected shares, and `offsets` is added to the weighted sum.
    """
    prior, probes = prior / prior.sum(), np.arange(len(y))

    def cost(log_weights: Array) -> tuple[float, Array]:
        weights = np.exp(log_weights)
        shares, excess = weights / weights.sum(), np.log(weights.sum() / SHARPNESS)
        log_p = log_softmax(np.einsum("m,mnc->nc", weights, scores) + offsets, axis=1)
        errors = np.exp(log_p)
        errors[probes, y] -= 1
        penalty = SHARPNESS_PRIOR * excess**2 - PRIOR_SAMPLES * prior @ np.log(shares)
        slope = 2 * SHARPNESS_PRIOR * excess * shares + PRIOR_SAMPLES * (shares - prior)
        gradient = weights * np.einsum("mnc,nc->m", scores, errors)
        return penalty - log_p[probes, y].sum(), slope + gradient

    bounds = [(-12, 5)] * len(prior)  # only so that the search does not overflow
    weights = np.exp(minimize(cost, np.log(SHARPNESS * prior), jac=True, bounds=bounds).x)
    if not (kept := weights >= MIN_SHARE * weights.sum()).all():
        weights[kept] = _most_probable(scores[kept], y, prior[kept], offsets)
    return weights * kept
