_about_: Communities of the nearest-neighbour graph, at rising resolutions
_target_: clusterboard.algorithms.Louvain
_batch_: 24
max_rows: 20000
n_communities: [2, 3, 4, 5, 6, 8, 10, 13, 17, 22, 30, 42, 60]
