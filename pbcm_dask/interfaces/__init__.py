"""Where results meet people and machines: text, pages, the command line and clusters."""
