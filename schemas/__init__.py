"""What crosses a boundary: options, exports, the review set and the report."""
