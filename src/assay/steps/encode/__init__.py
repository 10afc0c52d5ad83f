"""Steps that turn labels, dates, text and images into numbers."""
