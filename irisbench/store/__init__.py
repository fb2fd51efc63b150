"""The run folder, and the schema of what it holds."""
