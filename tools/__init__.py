"""The programs that make the assets and the weights that ship."""
