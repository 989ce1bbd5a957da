"""Generated data with the falling spectrum of real images, so that no download is needed."""

import numpy as np
from scipy.ndimage import gaussian_filter


def images(n: int, shape: tuple[int, ...], n_classes: int = 68) -> tuple[np.ndarray, np.ndarray]:
    """uint8 samples, each its class's smooth pattern plus a smooth one of its own, and labels."""
    rng = np.random.default_rng(0)

    def smooth(count: int) -> np.ndarray:
        noise = rng.standard_normal((count, *shape), dtype=np.float32)
        blurred = gaussian_filter(noise, [0, *(size / 20 for size in shape)])
        return blurred / blurred.std() + 0.15 * noise

    n_classes = min(n_classes, n // 5)
    y = rng.permutation(np.arange(n) % n_classes)
    X = 128 + 22 * smooth(n_classes)[y] + 26 * smooth(n)
    return X.clip(0, 255).astype(np.uint8), y
