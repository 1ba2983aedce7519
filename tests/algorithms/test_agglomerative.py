import csv

import numpy as np
import pytest
from sklearn.cluster import AgglomerativeClustering
from sklearn.metrics import adjusted_rand_score

from clusterboard.algorithms.agglomerative import LINKAGES, Agglomerative
from clusterboard.algorithms.base import Unsuitable
from clusterboard.geometry.partitions import canonical
from clusterboard.geometry.space import Space
from tests.awkward_tables import on_awkward_rows


@pytest.mark.parametrize("linkage", LINKAGES)
@pytest.mark.parametrize("d", [1, 2, 10, 100])
def test_cuts_are_scikit_learns(linkage, d):
    space = Space(np.random.default_rng(d).normal(size=(200, d)))
    for k in 1, 2, 7, 200:
        theirs = AgglomerativeClustering(k, linkage=linkage).fit_predict(space.X)
        ours = Agglomerative(k, linkage).fit_space(space).labels_
        np.testing.assert_array_equal(canonical(ours), canonical(theirs))


@pytest.mark.parametrize("linkage", LINKAGES)
@on_awkward_rows
def test_duplicates_stay_together_and_bound_the_clusters(awkward_rows, linkage):
    kinds = np.unique(awkward_rows, axis=0, return_inverse=True)[1]
    labels = Agglomerative(kinds.max() + 1, linkage).fit_predict(awkward_rows)
    np.testing.assert_array_equal(canonical(labels), canonical(kinds))
    with pytest.raises(Unsuitable, match="distinct rows"):
        Agglomerative(kinds.max() + 2, linkage).fit(awkward_rows)


@pytest.mark.parametrize("linkage", ["ward", "average", "complete"])
def test_published_partitions_are_reproduced(public_data, fixtures, linkage):
    lines = (fixtures / "linkage_ari.csv").read_text().splitlines()
    published, ours = {}, {}
    for case in csv.DictReader(line for line in lines if not line.startswith("#")):
        name = case["dataset"]
        X = np.loadtxt(public_data / "suite" / f"{name}.data.gz")
        reference = np.loadtxt(public_data / "suite" / f"{name}.labels0.gz")
        labels = Agglomerative(int(case["k"]), linkage).fit_predict(X)
        ours[name] = adjusted_rand_score(reference[reference > 0], labels[reference > 0])
        published[name] = float(case[linkage])
    assert published
    assert ours == pytest.approx(published, abs=0.002)
