"""The sweep on real servers."""
