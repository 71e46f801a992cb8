"""The query language: syntax tree, parser, checks and evaluation."""
