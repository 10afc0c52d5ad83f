"""Steps that mend wrong values, or find the rows that hold them."""
