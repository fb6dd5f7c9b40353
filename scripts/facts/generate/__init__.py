"""Generators of the facts in recipes/facts: one module, with a `main(argv)`, for each provider."""
