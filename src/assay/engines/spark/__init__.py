"""The engine for tables on a Spark cluster. Importing it does not import PySpark; opening a table does."""
