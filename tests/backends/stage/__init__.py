"""Servers for the backends, and folders in which to run engines against them."""
