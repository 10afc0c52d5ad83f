"""Steps that turn numbers into bins, and labels into broader ones."""
