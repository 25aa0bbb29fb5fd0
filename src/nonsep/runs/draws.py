"""A fit's draws as a netCDF file, laid out as ArviZ expects.

xarray could write it too, but takes longer to import than a Senate takes to fit.
"""

from io import BytesIO
from pathlib import Path
from typing import Any

import h5netcdf
import h5py
import numpy as np
from numpy.typing import NDArray

from nonsep.data.sessions import Session
from nonsep.models.interface import Fit


def netcdf(fit: Fit, session: Session) -> memoryview:
    labels = {
        "member": session.members["member_id"].to_list(),
        "roll_call": session.roll_calls["roll_call_id"].to_list(),
        **fit.axes,
    }
    buffer = BytesIO()
    with h5netcdf.File(buffer, "w") as file:
        for name, variables in fit.draws.items():
            group = file.create_group(name)
            group.dimensions = sizes = {
                axis: size
                for axes, values in variables.values()
                for axis, size in zip(axes, values.shape, strict=True)
            }
            own = {
                axis: ((axis,), np.asarray(labels.get(axis, range(size))))
                for axis, size in sizes.items()
            }
            for variable, (axes, values) in {**variables, **own}.items():
                # netCDF has no booleans, but xarray restores them from this attribute.
                stored = values.astype(
                    {"U": h5py.string_dtype(), "b": np.int8}.get(values.dtype.kind, values.dtype),
                    copy=False,
                )
                written = group.create_variable(variable, axes, stored.dtype, stored)
                written.attrs.update({"dtype": "bool"} if values.dtype.kind == "b" else {})
    return buffer.getbuffer()


def read_variables(path: Path, names: tuple[str, ...]) -> list[NDArray[Any]]:
    with h5py.File(path) as file:
        return [file["posterior"][name][()] for name in names]
