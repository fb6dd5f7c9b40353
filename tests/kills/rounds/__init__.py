"""Rounds of killing an apply and running it again."""
