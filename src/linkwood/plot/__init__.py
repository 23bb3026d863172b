"""Pictures of clusterings, drawn with Matplotlib."""

import lazy_loader

# The palette and the projection serve the report too, which must not wait for Matplotlib.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
