_about_: Two interleaved half circles
_target_: clusterboard.harness.data.builtin.moons
rows: 600
noise: 0.06
seed: 0
