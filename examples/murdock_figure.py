"""Draw the README's picture: `python examples/murdock_figure.py docs/murdock.png`.

The data are Murdock's (1961), as given in Myung's "Tutorial on maximum likelihood estimation".
"""

import sys
from pathlib import Path

from matplotlib import pyplot as plt

import pbcm_dask as pb

result = pb.compare(
    [pb.models.power, pb.models.exponential],
    Path(__file__).with_name("murdock1961.csv"),
    x="seconds",
    y="recall",
    noise=pb.Binomial("trials"),
    seed=1,
)
best, chance = result.probability.idxmax().item(), float(result.probability.max())
if_noisier = float(result.probability_if_noisier)

figure, (left, right) = plt.subplots(
    1, 2, figsize=(9, 3.3), width_ratios=[4, 5], layout="constrained"
)
pb.plot.fits(result, left).set(
    ylim=(0, 1), xticks=[1, 3, 6, 9, 12, 18], ylabel="proportion recalled"
)
left.set_title("Which forgetting curve?", loc="left", weight="bold")
pb.plot.differences(result, right).set_xlabel("log-likelihood of power less that of exponential")
title = f"{best.capitalize()}: {chance:.3f}, or {if_noisier:.2f} if noisier"
right.set_title(title, loc="left", weight="bold")
figure.get_layout_engine().set(wspace=0.06)
figure.savefig(sys.argv[1] if sys.argv[1:] else "murdock.png", dpi=130)
