_about_: The values as they are
_target_: clusterboard.harness.data.scaling.Affine
