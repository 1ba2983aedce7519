_about_: Wine cultivars, 178 x 13 (Forina et al.)
_target_: clusterboard.harness.data.builtin.bundled
name: wine
