"""Embeddings as they are usually clustered: `python -m benchmarks.plain_umap data.parquet`.

Three UMAP layouts get four settings of HDBSCAN each, and the best silhouette wins.
"""

import sys

import pandas as pd
from sklearn.cluster import HDBSCAN
from sklearn.metrics import silhouette_score
from umap import UMAP


def main() -> None:
    X, found = pd.read_parquet(sys.argv[1]).drop(columns="label").to_numpy(), []
    for n_neighbors in (10, 15, 30):
        layout = UMAP(n_neighbors, n_components=5, metric="cosine", min_dist=0).fit_transform(X)
        for size in (5, 10, 20, 40):
            labels = HDBSCAN(size, copy=True).fit_predict(layout)
            if labels.max() > 0:
                found.append((silhouette_score(X, labels, metric="cosine"), labels))
    pd.DataFrame({"cluster": max(found, key=lambda pair: pair[0])[1]}).to_csv("umap.csv")


if __name__ == "__main__":
    main()
