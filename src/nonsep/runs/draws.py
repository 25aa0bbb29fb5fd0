"""A fit's draws as a netCDF file, laid out as ArviZ expects.

xarray could write it too, but takes longer to import than a Senate takes to fit.
"""

from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Any

import h5netcdf
import h5py
import numpy as np
from numpy.typing import ArrayLike, NDArray

_GROUP = "posterior"


@dataclass(frozen=True, eq=False)
class Posterior:
    """`variables` with the names of their axes, and the labels along each of the `axes`."""

    variables: dict[str, tuple[tuple[str, ...], NDArray[Any]]]
    axes: dict[str, ArrayLike]

    def netcdf(self) -> memoryview:
        labels = {name: ((name,), np.asarray(each)) for name, each in self.axes.items()}
        buffer = BytesIO()
        with h5netcdf.File(buffer, "w") as file:
            group = file.create_group(_GROUP)
            group.dimensions = {name: len(values) for name, (_, values) in labels.items()}
            for name, (axes, values) in (self.variables | labels).items():
                if values.dtype.kind == "U":
                    values = values.astype(h5py.string_dtype())
                group.create_variable(name, axes, values.dtype, values)
        return buffer.getbuffer()


def read_variables(path: Path, names: tuple[str, ...]) -> list[NDArray[Any]]:
    with h5py.File(path) as file:
        return [file[_GROUP][name][()] for name in names]
