"""Which of a dataset's coordinates stand for which column of the file."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from clusterboard.geometry.arrays import Floats


@dataclass(frozen=True)
class Variable:
    """A column that is clustered, or one element of a column of lists."""

    name: str
    columns: range
    """Of X. A category has one for each level; one of two levels may have only the second's."""
    levels: tuple[str | None, ...] = ()
    """A category's values, with None first if gaps are a level."""
    codes: tuple[float, ...] = ()
    """Numbers such as -999 that stand for a gap."""
    vector: str | None = None
    """The column of lists that it comes from."""

    @property
    def features(self) -> list[str]:
        """A name for each of its columns."""
        shown = self.levels[-len(self.columns) :]
        return [f"{self.name}={level or '(missing)'}" for level in shown] or [self.name]

    def values(self, X: Floats) -> pd.Series:
        """Each row's number, or its level, which is missing for a gap."""
        block = X[:, self.columns.start : self.columns.stop]
        if not self.levels:
            return pd.Series(block[:, 0], name=self.name)
        if len(self.columns) < len(self.levels):
            block = np.column_stack([1 - block, block])
        codes = np.where(block.max(axis=1) == 1, block.argmax(axis=1), -1)
        return pd.Series(pd.array([*self.levels, None], dtype="string")[codes], name=self.name)
