_about_: K-median, with Manhattan distances and coordinate-wise medians
_target_: clusterboard.algorithms.KMedians
_assign_: medians
max_rows: 100000
max_columns: 500
n_init: 10
