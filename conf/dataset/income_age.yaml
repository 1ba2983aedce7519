_about_: The scaling tutorial's two groups on very different scales
_target_: clusterboard.harness.data.builtin.customers
rows_per_group: 50
seed: 42
columns:
  annual_income: [[30000, 5000], [120000, 10000]]
  age: [[25, 3], [55, 5]]
