"""The typesetting engine: shaping, line breaking, flow layout, rasterisation and labels."""
