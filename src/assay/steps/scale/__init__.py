"""Steps that put numbers on another scale."""
