"""Learns how the AWS provider treats each type, by running it against a fake of AWS on the loopback interface."""
