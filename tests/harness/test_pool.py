import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from clusterboard.harness.pool import pool_scores

HALVES = np.arange(600) // 300
STRIPES = np.arange(600) % 3


def pool(scores, labels):
    return pool_scores(pd.DataFrame({"score": scores}), labels)


def test_a_lone_entry_keeps_its_score():
    assert pool([0.7], [HALVES]) == pytest.approx([0.7])


def test_agreement_is_the_adjusted_rand_index_with_noise_apart():
    noisy = np.where(STRIPES == 0, -1, np.arange(600) // 200)
    ari = adjusted_rand_score(HALVES, np.where(noisy < 0, 9 + np.arange(600), noisy))
    assert pool([0.8, 0.8], [HALVES, noisy]) == pytest.approx([0.8 * (3 + ari) / 4] * 2)


def test_agreement_decides_a_close_call_but_not_a_clear_one():
    labels = [STRIPES] + [HALVES] * 20
    close = pool([0.81] + [0.8] * 20, labels)
    assert close.argmax() == 1
    assert len(set(close[1:])) == 1
    assert pool([0.95] + [0.7] * 20, labels).argmax() == 0


@pytest.mark.filterwarnings("error")
def test_entries_without_a_score_have_no_vote():
    assert pool([np.nan, 0.5], [STRIPES, HALVES]) == pytest.approx([np.nan, 0.5], nan_ok=True)
    assert np.isnan(pool([np.nan], [HALVES])).all()


def test_large_tables_are_sampled():
    rows = np.arange(1_000_000)
    found = pool([0.8, 0.8], [rows // 500_000, rows // 250_000])
    assert found == pytest.approx([0.8 * (3 + 0.5) / 4] * 2, abs=0.01)
