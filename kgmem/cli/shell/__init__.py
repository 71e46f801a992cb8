"""The analyst shell."""
