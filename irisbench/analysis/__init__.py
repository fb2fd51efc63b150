"""Predictions -> metrics, intervals and verdicts."""
