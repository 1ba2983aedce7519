"""Which runs may win, their order, and what a reader must know about it."""
