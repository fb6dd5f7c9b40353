"""Configurations whose keys are unknown until a part of them has been applied."""
