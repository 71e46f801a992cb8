"""Every line of SQL: schema, log, versions, locking and erasure."""
