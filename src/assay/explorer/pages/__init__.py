"""One module a page, each with `build(desk)`. `shell.PAGES` lists them."""
