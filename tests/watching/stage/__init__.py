"""A folder to run firma in, and the terminal, browser and collector that see the run."""
