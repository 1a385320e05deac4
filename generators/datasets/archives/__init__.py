"""Parquet and WebDataset, which hold many pages in one file. `generate` and `export` both write them."""
