"""Everything that an instructor or a student reads: pure functions of a report."""
