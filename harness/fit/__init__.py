"""What a worker runs: deriving search spaces, and fitting and scoring runs."""
