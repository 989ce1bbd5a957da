"""Stand-ins for faces: a symmetric texture that all share, one for each person, and noise."""

import numpy as np
from scipy.ndimage import gaussian_filter


def people(n_people, n_each, *, symmetric=True, seed=0):
    """uint8 images, (n_people, n_each, 32, 32)."""
    rng = np.random.default_rng(seed)

    def textures(*shape):
        return gaussian_filter(rng.normal(size=(*shape, 32, 32)), 1, axes=(-2, -1))

    own = textures(1, 1) + textures(n_people, 1)
    own = own + own[..., ::-1] if symmetric else 1.4 * own
    return (128 + 50 * (own + 0.4 * textures(n_people, n_each))).clip(0, 255).astype(np.uint8)


def labelled(faces, names=None):
    """X and y, from the images of each person."""
    names = np.arange(len(faces)) if names is None else names
    return faces.reshape(-1, 32, 32), [name for name in names for _ in faces[0]]
