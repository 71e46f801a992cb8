"""From messages to claims: storing, extracting and relating."""

from kgmem.ingestion.ingester import Ingester

__all__ = ["Ingester"]
