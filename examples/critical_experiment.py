"""The experiment that Jastrzembski and Gluck wished for: one that tells Equation 1a from 3.

The start is an everyday study: a few practices some hours apart, and a test within two weeks.
Stability is then near 1 everywhere, where the two equations are the same.
"""

import pbcm_dask as pb

models = [
    model.using(S=(0.3, 1), c=(0, 0.3), d=(0, 0.3), stability="stand_in")
    for model in (pb.models.PPM1a, pb.models.PPM3)
]
start = pb.models.schedule(
    gaps=[[0.25], [0.25], [0.25, 0.25], [0.25, 0.25], [0.25, 0.25, 0.25], [0.25, 0.25, 0.25]],
    retention=[3, 14, 3, 14, 3, 14],
)
result = pb.best_design(
    models, start, pb.Binomial(50), ranges={"gaps": (0.1, 14), "retention": (1, 30)}, seed=1
)
print(pb.summary(result))

before, after = 1 - result.recovery.values
print(f"\nThe wrong equation is chosen {after:.1%} of the time, down from {before:.1%}.")
