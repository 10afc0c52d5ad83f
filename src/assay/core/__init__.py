"""What every layer shares: schemas, steps, tables, notation and errors."""
