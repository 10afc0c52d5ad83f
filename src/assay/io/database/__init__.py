"""Tables of SQLite and PostgreSQL, through ADBC. Only `address` is imported unless a database is used."""
