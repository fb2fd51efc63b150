"""Figures that are pictures, each described once for the page and for Matplotlib."""
