_about_: Fuzzy c-means, by scikit-fuzzy
_target_: clusterboard.algorithms.SkfuzzyCMeans
_assign_: memberships
max_rows: 100000
max_columns: 100
m: interval(1.1,2.5)
