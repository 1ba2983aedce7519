_about_: From 0 to 1
_target_: clusterboard.harness.data.scaling.MinMax
