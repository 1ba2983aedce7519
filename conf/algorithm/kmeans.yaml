_about_: K-means, by scikit-learn
_target_: clusterboard.algorithms.KMeans
_assign_: centres
max_rows: 100000
max_columns: 500
n_init: 10
