"""YAML or a dict -> Suite."""
