_about_: Breast cancer biopsies, 569 x 30 (Wolberg, Street and Mangasarian)
_target_: clusterboard.harness.data.builtin.bundled
name: breast_cancer
