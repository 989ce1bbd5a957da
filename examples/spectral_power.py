"""Order-3 data that is not faces: channels × frequencies × time, from simulated EEG.

The three classes differ in which channel carries a rhythm, and when. The rhythm's phase is random,
so the raw signals have one mean and no linear method can separate them. Their power can.
"""

import numpy as np
from scipy.signal import spectrogram
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

from kronspace import MarginProjection, NearestNeighborClassifier

rng = np.random.default_rng(0)
rate, n_trials = 128, 150
time = np.arange(4 * rate) / rate
y = np.arange(n_trials) % 3

signals = rng.normal(size=(n_trials, 8, len(time)))
for trial, label in enumerate(y):
    burst = np.exp(-((time - 1 - label) ** 2))
    signals[trial, 2 * label] += burst * np.sin(2 * np.pi * (12 * time + rng.random()))

frequencies, _, power = spectrogram(signals, rate, nperseg=32)
power = np.sqrt(power)

model = make_pipeline(MarginProjection(ranks=3), NearestNeighborClassifier())
for name, X in [("raw signals", signals), ("spectral power", power)]:
    print(f"{name} {X.shape[1:]}: {cross_val_score(model, X, y).mean():.0%}")

frequency_factor = model.fit(power, y)[0].factors_[1]
print(f"The rhythm is at {frequencies[np.linalg.norm(frequency_factor, axis=1).argmax()]:.0f} Hz")
