_about_: The WDBC study's five algorithms, its three scans and its Table 2
dataset: wdbc
scaler: standard_sample
algorithm: [kmeans, kmedian, dbscan, mean_shift, fcm]
objective: silhouette
study_tables: true
scoring:
  scaler: standard_sample
  native: true
kmeans:
  k: range(1,11)
  # A rival optimum is within 0.001% of the best, so ten starts are too few.
  n_init: 200
kmedian:
  k: 2
  n_init: 50
dbscan:
  eps: 1.8
  min_samples: 5
mean_shift:
  pca: 5
  absorb: ks
  bandwidth_scale: [1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 15, 20]
fcm:
  k: 2
  m: [1.5, 2.0, 2.5, 3.0, 3.5]
