"""Makes the sea floor for tsunami.pin: an ocean basin with a seamount, a shelf and a bay.

It needs NumPy, xarray and netCDF4. Give it a path, or it writes bathymetry.nc beside itself.
"""

import sys
from pathlib import Path

import numpy as np
import xarray as xr

KM = 1000.0


def sea_floor() -> xr.DataArray:
    y = xr.DataArray(np.arange(0, 600, 2) * KM, dims="y", attrs={"units": "m"})
    x = xr.DataArray(np.arange(0, 900, 2) * KM, dims="x", attrs={"units": "m"})
    coast = 780 * KM + 70 * KM * np.exp(-(((y - 330 * KM) / (50 * KM)) ** 2))
    offshore = coast - x
    slope = 3800 / (1 + np.exp((130 * KM - offshore) / (15 * KM)))
    shelf = 200 * np.tanh(offshore / (40 * KM))
    seamount = 3500 * np.exp(-((y - 220 * KM) ** 2 + (x - 480 * KM) ** 2) / (40 * KM) ** 2)
    elevation = (seamount - slope - shelf).assign_coords(y=y, x=x).rename("elevation")
    elevation.attrs = {"units": "m", "long_name": "height above sea level"}
    return elevation


if __name__ == "__main__":
    path = sys.argv[1] if len(sys.argv) > 1 else Path(__file__).with_name("bathymetry.nc")
    # Published grids are packed as 16-bit integers too.
    packing = {"dtype": "int16", "scale_factor": 0.25, "_FillValue": -32768, "zlib": True}
    sea_floor().to_netcdf(path, encoding={"elevation": packing})
