_about_: Gaussian clusters of unequal spread
_target_: clusterboard.harness.data.builtin.unequal_density
rows: 600
dimensions: 2
clusters: 3
separation: 8.0
noise: 0.0
seed: 0
