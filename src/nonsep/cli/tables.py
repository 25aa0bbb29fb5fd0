"""Showing a frame in the terminal."""

from typing import TYPE_CHECKING

import typer

if TYPE_CHECKING:
    import polars as pl


def show(table: pl.DataFrame, decimals: int = 3) -> None:
    """Print every row and column."""
    import polars as pl

    with pl.Config(
        tbl_formatting="NOTHING",
        tbl_rows=-1,
        tbl_cols=-1,
        tbl_width_chars=-1,
        fmt_str_lengths=100,
        float_precision=decimals,
        tbl_cell_numeric_alignment="RIGHT",
        tbl_hide_column_data_types=True,
        tbl_hide_dataframe_shape=True,
    ):
        typer.echo(table)
