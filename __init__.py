"""Clusterboard: sweep clustering algorithms, track every run, and rank them on one footing."""
