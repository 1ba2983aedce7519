_about_: As standard, after logarithms of the skewed columns
_target_: clusterboard.harness.data.scaling.Log
