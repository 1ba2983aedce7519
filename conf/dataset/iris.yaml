_about_: Iris flowers, 150 x 4 (Anderson, Fisher)
_target_: clusterboard.harness.data.builtin.bundled
name: iris
