_about_: Mean 0, variance 1
_target_: clusterboard.harness.data.scaling.Standard
