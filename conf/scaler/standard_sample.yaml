_about_: As standard, dividing by n - 1 as R does
_target_: clusterboard.harness.data.scaling.Standard
ddof: 1
