"""Steps that take noise out of numbers."""
