"""Look-ups for the tests that import into a collection."""

from io import StringIO


def values(memory, pattern):
    return sorted(row["v"] for row in memory.query(f"find {pattern}").rows)


def exported(memory):
    memory.export(text := StringIO())
    return text.getvalue()
