"""Peerlens against other samplers, and whole reports from command to file."""
