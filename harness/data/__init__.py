"""From files, frames and generators to datasets."""
