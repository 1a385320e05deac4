"""Degrade clean pages, and transform their labels to match."""
