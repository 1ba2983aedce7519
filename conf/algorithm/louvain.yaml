_about_: Communities of the nearest-neighbour graph, at rising resolutions
_target_: clusterboard.algorithms.Louvain
_batch_: 24
max_rows: 20000
max_columns: 500
n_communities: auto
n_neighbors: [10, 30]
