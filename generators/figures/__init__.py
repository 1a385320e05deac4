"""Pictures for figures: procedural, or loaded from files."""
