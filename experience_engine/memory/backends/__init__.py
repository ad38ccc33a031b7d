"""The stores that rest on a database: SQLite, PostgreSQL and Qdrant."""
