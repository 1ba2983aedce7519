"""Clusterboard: find the clusters in a table without labels, and track every run."""
