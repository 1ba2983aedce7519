"""Text for people and files: the terminal, tables, wording, and safe writing."""
