"""What is taken out of a run before it goes to a store that may not hold the table."""

from dataclasses import replace

from clusterboard.harness.data.dataset import Dataset
from clusterboard.harness.data.disclosure import without_arrays
from clusterboard.harness.records import FIT_FILE, Outcome, seal_fit


def without_rows(outcome: Outcome, dataset: Dataset) -> Outcome:
    """The outcome, with nothing from which a row can be read. An error may quote its input."""
    files = dict(outcome.files)
    if FIT_FILE in files:
        files[FIT_FILE] = seal_fit(files[FIT_FILE], dataset.secret)
    missing = {name: without_arrays(reason) for name, reason in outcome.missing.items()}
    return replace(outcome, reason=without_arrays(outcome.reason), missing=missing, files=files)
