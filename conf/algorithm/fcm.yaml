_about_: Fuzzy c-means
_target_: clusterboard.algorithms.FuzzyCMeans
_assign_: memberships
max_rows: 100000
max_columns: 100
m: interval(1.1,2.5)
