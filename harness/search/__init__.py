"""Which runs to make: grids and Optuna studies."""
