"""Parsers from a `Column` to numbers, days or category codes. They decide no column's kind."""
