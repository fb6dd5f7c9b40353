"""Compares firma with Terraform, case by case."""
