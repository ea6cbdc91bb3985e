"""The PBCM's difference distributions."""

import xarray as xr

from ..classifiers.difference import difference
from .derived import factors_of, pairs_of, square


def differences(fits: xr.Dataset) -> xr.DataArray:
    """Each pair's loss of B less loss of A, on data from either source. Positive favours A.

    Differences below the fitter's precision are exactly 0, and a failed fit gives NaN.
    """
    fits, names = square(fits)
    pairs = pairs_of(names)
    sources = xr.DataArray(list(pairs.values()), {"pair": list(pairs), "source": ["A", "B"]})
    loss_a, loss_b = (
        fits.loss.isel(generator=sources, fitter=sources.sel(source=side, drop=True)).drop_vars(
            "fitter"
        )
        for side in "AB"
    )
    delta = xr.apply_ufunc(difference, loss_a, loss_b, dask="parallelized", output_dtypes=[float])
    delta = delta.transpose(*factors_of(fits), "pair", "source", "replicate").rename("difference")
    return delta.drop_attrs(deep=False).assign_attrs(long_name="loss of B less loss of A")
