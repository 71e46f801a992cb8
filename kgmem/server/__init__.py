"""HTTP, MCP and the explorer."""
