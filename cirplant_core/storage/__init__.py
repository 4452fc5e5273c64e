"""Safe writing, databases and their migrations, downloads, and other people's pickles."""
