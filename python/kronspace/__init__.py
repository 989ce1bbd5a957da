"""Small subspaces of images and other tensors, learned from few labelled samples."""

import lazy_loader

from ._version import __version__ as __version__

# The names are listed in __init__.pyi and imported on first use, so that the command line starts
# without scikit-learn.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
