"""Clustering indices."""
