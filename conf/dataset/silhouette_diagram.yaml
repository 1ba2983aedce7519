_about_: The scaling tutorial's blobs for the silhouette diagram
_target_: clusterboard.harness.data.builtin.tutorial_blobs
rows: 200
clusters: 3
dimensions: 2
sd: 1.0
seed: 42
