_about_: Hierarchical clustering, with one tree for every k
_target_: clusterboard.algorithms.Agglomerative
_batch_: 24
max_rows: 10000
max_columns: 500
linkage: [ward, average, complete, single]
