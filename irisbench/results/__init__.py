"""What users hold: a `Run`, one fit's `Detail`, and a refitted `Model`."""
