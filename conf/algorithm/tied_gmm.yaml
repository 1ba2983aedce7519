_about_: Gaussian mixture whose clusters share one covariance
_target_: clusterboard.algorithms.GaussianMixture
max_rows: 20000
pca: 20
covariance_type: tied
n_init: 2
sphered_starts: 2
