"""Hydra groups: dataset, scaler, algorithm and experiment."""
