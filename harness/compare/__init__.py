"""Statistics across datasets."""
