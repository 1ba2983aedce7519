_about_: A box with no clusters
_target_: clusterboard.harness.data.builtin.uniform
rows: 600
dimensions: 2
seed: 0
