"""A bitemporal knowledge-graph memory."""
