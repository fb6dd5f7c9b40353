"""Hands the command line to the generator that its first word names."""

import importlib
import importlib.util
import sys

if len(sys.argv) < 2 or importlib.util.find_spec(f"generate.{sys.argv[1]}") is None:
    sys.exit("usage: scripts/facts/run aws|azurerm|google [ARGUMENT...]")
sys.exit(importlib.import_module(f"generate.{sys.argv[1]}").main(sys.argv[2:]))
