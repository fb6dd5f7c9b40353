"""What every suite and benchmark shares: installing the lab, and running an engine in it."""
