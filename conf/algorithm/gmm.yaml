_about_: Gaussian mixture
_target_: clusterboard.algorithms.GaussianMixture
max_rows: 20000
max_columns: 50
