_about_: Stretched Gaussian clusters
_target_: clusterboard.harness.data.builtin.anisotropic
rows: 600
dimensions: 2
clusters: 3
separation: 7.0
noise: 0.0
seed: 0
