"""Which model produced your data, could your experiment tell, and which experiment would?"""

import lazy_loader

# The names in __init__.pyi are imported on first use: `pbcm --help` need not wait for Dask.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
