_about_: The scaling tutorial's three customer segments
_target_: clusterboard.harness.data.builtin.customers
rows_per_group: 100
seed: 42
columns:
  monthly_spend: [[80, 20], [500, 80], [2000, 300]]
  purchase_frequency: [[1.5, 0.5], [6, 1.5], [15, 3]]
  tenure_months: [[3, 1], [18, 4], [48, 8]]
