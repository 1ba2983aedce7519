_about_: As standard, then each row at length 1
_target_: clusterboard.harness.data.scaling.Unit
