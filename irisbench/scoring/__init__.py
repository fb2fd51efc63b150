"""Predictions -> metric values. Workers import this, so it needs NumPy alone."""
