"""From a query to a reading list."""
