"""What a run shows, in plain sentences. They are made from its tables, so a stored run has them."""
