"""Stock phrases that can be suggested and tapped, and how clearly a picture shows each."""
