"""Run -> one HTML file."""
