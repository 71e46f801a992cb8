"""How much one request may ask of a server that others share."""

BODY_BYTES = 5_000_000
TOP_K = 1_000
BUDGET = 100_000
QUERIES = 20
ROWS = 10_000
SECONDS = 30.0
OPEN_COLLECTIONS = 16
TOOL_ROWS = 200  # an MCP reply goes into a model's context
