"""Clustering estimators that follow scikit-learn's contract."""
