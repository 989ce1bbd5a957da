"""The parts of `TensorClassifier`."""
