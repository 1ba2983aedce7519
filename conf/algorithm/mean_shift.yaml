_about_: Gaussian mean shift with a plug-in bandwidth matrix
_target_: clusterboard.algorithms.MeanShift
_revision_: 2
max_rows: 2000
pca: 5
bandwidth_scale: tag(log,interval(1,20))
