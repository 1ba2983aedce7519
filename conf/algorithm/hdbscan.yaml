_about_: HDBSCAN, on the same trees as DBSCAN
_target_: clusterboard.algorithms.HDBSCAN
_batch_: 24
max_rows: 50000
max_columns: 500
min_cluster_size: auto
min_samples: [5, 15]
