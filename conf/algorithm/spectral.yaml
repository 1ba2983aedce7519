_about_: Spectral clustering of the nearest-neighbour graph
_target_: clusterboard.algorithms.Spectral
_batch_: 24
max_rows: 10000
max_columns: 500
