"""Fictional variants of a real invoice: OCR, field extraction, value replacement, erasure, rendering and labelling."""

from ..noise.library_loader import require_opencv

require_opencv()  # before any submodule imports it, so that a broken OpenCV gives a message and not a traceback
