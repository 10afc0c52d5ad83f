"""What pages are made of. Users' text goes into labels and `props[...]`, never into HTML or a props string."""
