# No run.
