"""Compress a stack of images on disk with MPCA, and save the model."""

import numpy as np

import kronspace as ks

np.save("stack.npy", ks.datasets.load("digits").X)
stack = np.load("stack.npy", mmap_mode="r")

ks.save(ks.MPCA(ranks=0.9).fit(stack), "mpca.model")

mpca = ks.load("mpca.model")
restored = mpca.inverse_transform(mpca.project(stack))
error = np.linalg.norm(restored - stack) / np.linalg.norm(stack)
print(f"{stack.shape[1:]} to {mpca.ranks_}, with a relative error of {error:.2f}")
