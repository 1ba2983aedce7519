"""Training the network behind `score`, on generated data alone."""
