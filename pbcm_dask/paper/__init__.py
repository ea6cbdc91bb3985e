"""The studies of the PBCM paper, and its published figures to hold them against."""
