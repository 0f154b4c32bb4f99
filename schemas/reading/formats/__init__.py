"""One reader for each layout or system. Each makes the table of `schemas.reading.table`."""
