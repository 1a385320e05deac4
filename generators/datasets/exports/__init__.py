"""Exporters to the formats that training frameworks read, one module per format."""
