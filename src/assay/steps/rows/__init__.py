"""Steps that choose, repeat and summarise rows."""
