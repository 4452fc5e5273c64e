"""The programs that measure the figures in docs/figures.md."""
