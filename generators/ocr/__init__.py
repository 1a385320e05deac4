"""Text detection and recognition, shared by invoice analysis and the filter for generated images."""

from ..noise.library_loader import require_opencv

require_opencv()  # before any submodule imports it, so that a broken OpenCV gives a message and not a traceback
