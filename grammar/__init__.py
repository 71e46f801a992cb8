"""The Lark grammar of the query language."""
