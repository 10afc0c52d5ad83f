"""How values are written as text. The reader and the parse steps share these rules."""
