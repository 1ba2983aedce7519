_about_: The scaling tutorial's blobs for the PCA view
_target_: clusterboard.harness.data.builtin.tutorial_blobs
rows: 300
clusters: 4
dimensions: 10
sd: 1.0
seed: 42
