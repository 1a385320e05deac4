"""Recipe loading and validation, and the built-in recipes. `../recipe.py` defines the fields."""
