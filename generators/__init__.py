"""Dataset generation, with a subpackage for each task."""
