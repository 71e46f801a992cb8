"""The local extractor."""
