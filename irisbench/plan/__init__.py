"""Suite and datasets -> problems, candidates and resamples."""
