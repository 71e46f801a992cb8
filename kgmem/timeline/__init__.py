"""The resolution rule and the five edges. Pure: nothing here knows the database."""
