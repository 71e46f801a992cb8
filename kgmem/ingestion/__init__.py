"""From messages to claims: storing, extracting and relating."""
