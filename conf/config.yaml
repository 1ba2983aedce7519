# Every setting and its default. docs/sweeps.md explains them.
name: null
data: []
read:
  label: null
  id: null
  drop: null
  features: null
  missing: null
  separator: null
  decimal: null
  encoding: null
  header: null
  sheet: null
  distance: null
  keep_codes: null
dataset: [wdbc]
scaler: auto
algorithm: auto
k: auto
seed: [0]
trials: 12
budget: null
time_budget: null
sampler: tpe
objective: score

n_clusters: null
min_share: 0.0
min_coverage: 0.5
max_share: auto

scoring:
  scaler: standard
  native: false
  metrics: []
trust: true
study_tables: false

suite:
  include: []
  exclude: []
  min_rows: null
  max_rows: null
  max_features: null

timeout: 3600
retry: false
workers: null
scheduler: null
tracking:
  uri: null
  store_table: false
