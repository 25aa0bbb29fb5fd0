"""Reading a column of dates, whose format nobody has stated."""

import polars as pl

_FORMATS = ("%Y-%m-%d", "%d-%m-%Y", "%m-%d-%Y", "%Y%m%d", "%d-%B-%Y", "%B-%d-%Y")


def certain_dates(texts: pl.Series) -> pl.Series | None:
    """The dates, if all the formats that fit every value agree."""
    days = texts.str.replace(r"[ T]\d\d?:\d\d.*$", "").str.replace_all(r"[ ,./-]+", "-")
    if not days.str.contains(r"(^|-)\d{4}(-|$)|^\d{8}$").all():
        return None
    readings = [days.str.to_date(form, strict=False) for form in _FORMATS]
    fitting = [dates for dates in readings if dates.null_count() == days.null_count()]
    return fitting[0] if fitting and all(dates.equals(fitting[0]) for dates in fitting) else None
