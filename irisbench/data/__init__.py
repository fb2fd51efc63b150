"""Files and DataFrames -> Dataset."""
