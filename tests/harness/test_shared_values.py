"""Other threads send calls and datasets to the workers while the main one goes on."""

import io
import pickle
from contextlib import closing

import numpy as np

from clusterboard.harness.config.settings import Component, Scoring
from clusterboard.harness.workers.executor import call
from clusterboard.harness.workers.local import LocalExecutor
from tests.small_sweep import blobs


def test_a_dataset_can_be_hashed_while_it_is_sent():
    dataset = blobs(400, d=400)

    class Pipe(io.BytesIO):
        """A large array is written at once, which is when another thread gets its turn."""

        def write(self, data):
            assert dataset.digest != dataset.table_digest
            return super().write(data)

    pickle.dump(dataset, pipe := Pipe(), pickle.HIGHEST_PROTOCOL)
    assert np.array_equal(pickle.loads(pipe.getvalue()).X, dataset.X)


def test_a_call_keeps_the_arguments_that_it_was_made_with():
    values = {"a": 1}
    made = call(dict, values)
    values["b"] = 2
    with closing(LocalExecutor(1, Scoring(Component("none", None)))) as executor:
        assert executor.submit(made).result() == {"a": 1}
