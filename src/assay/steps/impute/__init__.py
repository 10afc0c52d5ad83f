"""Steps that fill, flag or drop gaps."""
