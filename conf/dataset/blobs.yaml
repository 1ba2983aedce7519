_about_: Round Gaussian clusters
_target_: clusterboard.harness.data.builtin.blobs
rows: 600
dimensions: 2
clusters: 4
separation: 7.0
noise: 0.0
seed: 0
