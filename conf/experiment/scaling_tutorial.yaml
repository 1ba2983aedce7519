_about_: The scaling tutorial's six datasets, with k-means on raw and scaled values
dataset: [income_age, silhouette_scan, db_ch_scan, silhouette_diagram, pca_view, profiling]
scaler: [none, standard, robust]
algorithm: kmeans
k: range(2,8)
seed: 42
scoring:
  native: true
kmeans:
  n_init: 1
