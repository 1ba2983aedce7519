_about_: Latent classes, for categories with or without numbers
_target_: clusterboard.algorithms.LatentClasses
max_rows: 20000
