"""Runs public modules through firma and Terraform."""
