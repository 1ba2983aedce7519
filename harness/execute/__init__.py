"""Fitting and scoring batches of runs in killable processes."""
