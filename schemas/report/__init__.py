"""The report: its fields, and the guard that every report passes on its way out."""
