_about_: Communities of the nearest-neighbour graph, at rising resolutions
_target_: clusterboard.algorithms.Louvain
_batch_: 24
max_rows: 20000
max_columns: 500
n_communities: [2, 3, 4, 5, 7, 10, 14, 22, 36, 60]
n_neighbors: [10, 30]
