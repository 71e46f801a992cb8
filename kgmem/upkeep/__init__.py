"""Managing, fading, folding and summarising memories."""
