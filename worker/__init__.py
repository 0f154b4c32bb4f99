"""Jobs: analysis, storage, callbacks and LMS pulls."""
