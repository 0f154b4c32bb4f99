"""Calls to an LTI platform's services: the roster and the gradebook."""
