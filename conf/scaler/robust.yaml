_about_: Median 0, interquartile range 1
_target_: clusterboard.harness.data.scaling.Robust
