_about_: Gaussian mixture whose clusters share one covariance
_target_: clusterboard.algorithms.GaussianMixture
_assign_: linear
max_rows: 20000
max_columns: 50
covariance_type: tied
n_init: 2
sphered_starts: 2
