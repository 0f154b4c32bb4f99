"""The instructor's and the student's screens, whoever signed them in."""
