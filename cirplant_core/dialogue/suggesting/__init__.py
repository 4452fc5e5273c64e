"""What to say next: short phrases that split the pictures still likely to be the wanted one.

docs/suggestions.md explains the method.
"""
