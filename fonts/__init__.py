"""Font discovery, installation, fallback, shaping and glyph rasterisation."""
