"""The questions that a collection answers. Each function takes a connection and clocks, and gives a table."""
