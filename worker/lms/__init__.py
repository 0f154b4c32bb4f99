"""Pulling peer reviews from Canvas and Moodle, which push no scores."""
