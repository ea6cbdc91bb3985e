"""From a user's file or table to each participant's design and responses."""
