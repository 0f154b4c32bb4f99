"""What a job does: a fit, callbacks and periodic work."""
