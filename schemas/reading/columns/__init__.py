"""Tells a table's columns by what they hold; headers break the ties.

A grid becomes a `Sheet` of columns. One that has several reviews in a row is unfolded (`pairs`, `blocks`,
`people_in_headers`) to a review in each. `parties`, `roles` and `scores` then tell the columns of any sheet.
"""
