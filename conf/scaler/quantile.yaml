_about_: Ranks, from 0 to 1
_target_: clusterboard.harness.data.scaling.Quantile
