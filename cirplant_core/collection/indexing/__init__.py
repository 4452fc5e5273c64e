"""Reading files, and bringing the catalogue and its vectors up to date with them."""
