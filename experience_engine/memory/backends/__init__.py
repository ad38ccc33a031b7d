"""The stores that rest on a database: SQLite, PostgreSQL, Qdrant and Chroma."""
