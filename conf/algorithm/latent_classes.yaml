_about_: Latent classes, for categories with or without numbers
_target_: clusterboard.algorithms.LatentClasses
_assign_: linear
max_rows: 20000
