"""Steps that read the notation of values, and say what columns mean."""
