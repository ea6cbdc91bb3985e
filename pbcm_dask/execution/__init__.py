"""The one engine: stages whose cells are loaded or computed, on threads or on a cluster."""
