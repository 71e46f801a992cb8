"""Text in, proposed claims out."""
