"""Image processing for invoices: erasure of a source's values, and rendering of new values and marks."""
