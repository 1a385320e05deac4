"""The box tree: a declarative description of a page, in the inline and block axes of either writing direction."""
