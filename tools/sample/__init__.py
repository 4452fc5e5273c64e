"""The seeded script that makes the sample collection."""
