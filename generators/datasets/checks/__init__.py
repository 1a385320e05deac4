"""Dataset validation and statistics."""
