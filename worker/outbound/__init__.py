"""Outbound HTTP: every request to another host is sent from here."""
