"""No workers: calls run in this process, which spares an estimator their start."""

import pickle
import warnings
from concurrent.futures import Future

import numpy as np
from threadpoolctl import ThreadpoolController

from clusterboard.harness.config.settings import Scoring
from clusterboard.harness.errors import UserError
from clusterboard.harness.fit import batch  # noqa: F401  The limits need its libraries loaded.
from clusterboard.harness.fit.workbench import Workbench
from clusterboard.harness.workers.executor import Call, TaskFailed, Value


class InlineExecutor:
    """It gives a worker's results, but can neither stop a call nor outlive its crash."""

    def __init__(self, scoring: Scoring) -> None:
        self._scoring = scoring
        self._benches: dict[str, Workbench] = {}
        self._libraries = ThreadpoolController()
        self._random_state = np.random.get_state()

    def submit(self, call: Call[Value]) -> Future[Value]:
        future: Future[Value] = Future()
        function, args, kwargs = pickle.loads(call.pickled)
        if dataset := call.dataset:
            args = self._benches.setdefault(dataset.name, Workbench(dataset, self._scoring)), *args
        try:
            with (
                warnings.catch_warnings(action="ignore"),
                self._libraries.limit(limits=1, user_api="blas"),
            ):
                future.set_result(function(*args, **kwargs))
        except UserError as error:
            future.set_exception(error)
        except Exception as error:
            future.set_exception(TaskFailed(f"{type(error).__name__}: {error}"))
        return future

    def slots(self) -> int:
        return 1

    def close(self) -> None:
        """Plug-ins are seeded through NumPy's global generator, which is the caller's too."""
        self._benches.clear()
        np.random.set_state(self._random_state)
