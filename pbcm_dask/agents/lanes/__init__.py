"""Replaying eight parameter sets at once, one in each lane of the processor's vectors.

The sets share a data set, so columns and indices stay single numbers, and only what depends on a
parameter becomes a vector. Operations on small arrays are written out, and both sides of
an `if` run under a mask. Whatever does not fit raises, and the agent then takes a slower path.
"""
