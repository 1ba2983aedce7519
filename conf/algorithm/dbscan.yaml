_about_: DBSCAN, with one shared tree for every eps
_target_: clusterboard.algorithms.DBSCAN
_assign_: cores
_batch_: 24
max_rows: 50000
max_columns: 500
eps: auto
min_samples: 5
