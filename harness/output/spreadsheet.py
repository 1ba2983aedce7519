"""CSV that is safe to open in a spreadsheet: no text of a user's becomes a formula."""

import pandas as pd

_FORMULA = r"\s*[-=+@＝＋－＠]|[\t\r\n]"
_NUMBER = r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"


def to_csv_text(frame: pd.DataFrame, separator: str = ",") -> str:
    """The frame without its index. Text that would start a formula gets an apostrophe before it."""
    safe = frame.reset_index(drop=True)
    for at, dtype in enumerate(frame.dtypes):
        if dtype.kind not in "biufmM":  # Numbers stay in their block, since there may be thousands.
            safe.isetitem(at, _as_text(safe.iloc[:, at]))
    header = _as_text(pd.Series(frame.columns, dtype=object))
    # The writer quotes only the characters of its line end, and a bare CR would start a new row.
    text: str = safe.to_csv(sep=separator, index=False, header=list(header), lineterminator="\r\n")
    parts = text.split('"')
    parts[::2] = [outside.replace("\r\n", "\n") for outside in parts[::2]]
    return '"'.join(parts)


def _as_text(column: pd.Series) -> pd.Series:
    text = column.astype("string")
    risky = text.str.match(f"(?:{_FORMULA})", na=False) & ~text.str.fullmatch(_NUMBER, na=False)
    return text.mask(risky, "'" + text[risky]) if risky.any() else text
