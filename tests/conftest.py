import os
from pathlib import Path

import pytest

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
os.environ.pop("MLFLOW_TRACKING_URI", None)


@pytest.fixture(scope="session")
def fixtures():
    return Path(__file__).parent / "fixtures"


@pytest.fixture(scope="session")
def public_data():
    """The folder of public data sets (`suite/` and `files/`), which is not part of the project."""
    if "CLUSTERBOARD_DATA" not in os.environ:
        pytest.skip("set CLUSTERBOARD_DATA to the folder of public data sets")
    return Path(os.environ["CLUSTERBOARD_DATA"]).resolve()
