"""Steps that choose, name and combine columns."""
