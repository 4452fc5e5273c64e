"""What a study found: its report, its statistics and its exports."""
