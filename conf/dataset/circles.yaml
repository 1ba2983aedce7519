_about_: One circle inside another
_target_: clusterboard.harness.data.builtin.circles
rows: 600
separation: 0.5
noise: 0.05
seed: 0
