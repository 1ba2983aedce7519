"""From Hydra's groups and overrides to frozen settings."""
