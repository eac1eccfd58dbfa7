"""The bound that all advice to compact keeps."""

CALLS_PER_COMPACTION = 50
"""Advice leaves this many calls between compactions, because it is the second one that loses most instructions."""
