"""One module for each command: a docstring with examples, `configure` and `execute`."""
