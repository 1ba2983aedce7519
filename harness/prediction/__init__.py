"""Clusters for new rows."""
