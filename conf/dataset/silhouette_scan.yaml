_about_: The scaling tutorial's blobs for choosing k by the silhouette
_target_: clusterboard.harness.data.builtin.tutorial_blobs
rows: 300
clusters: 4
dimensions: 2
sd: 0.8
seed: 42
