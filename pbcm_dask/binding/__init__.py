"""A model bound to designs: the one interface that every kind of model implements."""
