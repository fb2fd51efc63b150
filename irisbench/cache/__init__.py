"""Finished fits, kept by what they depend on so that a later run can reuse them."""
