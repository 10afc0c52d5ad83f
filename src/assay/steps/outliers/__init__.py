"""Steps that find values and rows that lie far from the rest."""
