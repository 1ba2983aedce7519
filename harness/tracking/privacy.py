"""What is taken out of a run before it goes to a store that may not hold the table."""

from dataclasses import replace

import numpy as np

from clusterboard.harness.data.disclosure import FEW_ROWS, without_arrays
from clusterboard.harness.records import FIT_FILE, Fit, Outcome, pack_fit, unpack_fit


def without_rows(outcome: Outcome) -> Outcome:
    """The outcome, with nothing from which a row can be read. An error may quote its input."""
    files = dict(outcome.files)
    if FIT_FILE in files:
        files[FIT_FILE] = pack_fit(_withheld(unpack_fit(files[FIT_FILE])))
    missing = {name: without_arrays(reason) for name, reason in outcome.missing.items()}
    return replace(outcome, reason=without_arrays(outcome.reason), missing=missing, files=files)


def _withheld(fit: Fit) -> Fit:
    """Memberships give a row's distances to the centres, and so its place.

    `Predictor` finds them and the centres again, from the user's copy of the table. Discriminants
    give the clusters' means; without them, it goes by the nearest row.
    """
    count = 0 if fit.centres is None else len(fit.centres)
    sizes = np.bincount(fit.labels[fit.labels >= 0], minlength=count)
    if ((sizes > 0) & (sizes < FEW_ROWS)).any():
        fit = replace(fit, discriminants=None)
    telling = sizes[:count] < FEW_ROWS
    if fit.exemplars is not None:
        telling |= fit.exemplars >= 0
    centres, landmarks = (
        None if points is None else np.where(telling[: len(points), None], np.nan, points)
        for points in (fit.centres, fit.landmarks)
    )
    return replace(fit, centres=centres, landmarks=landmarks, memberships=None)
