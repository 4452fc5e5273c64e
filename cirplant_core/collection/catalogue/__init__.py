"""The database and the vector files that record what a collection holds."""
