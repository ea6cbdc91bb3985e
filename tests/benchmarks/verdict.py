"""How good the verdict is: python -m tests.benchmarks.verdict [bayes|calibration|adequacy]."""

import itertools
import sys

import numpy as np

import pbcm_dask as pb
from pbcm_dask.classifiers import KNN, Learned
from pbcm_dask.classifiers.learned import Cases
from tests.examples import MEMORY, MURDOCK_T, MYUNG, delays, psychometric, synthetic
from tests.oracles import binomial_evidence, calibration_error

NTS = 2000


@pb.model(middle=(1, 7), shape=(1, 5), lapse=(0, 0.1))
def weibull(t, middle, shape, lapse):
    return 1 - lapse - (1 - 2 * lapse) * 0.5 ** ((t / middle) ** shape)


SETS = {
    "memory": (MEMORY, delays, [5, 20, 100]),
    "power, exponential": (MYUNG, lambda points: np.linspace(1, 18, points), [6, 18]),
    "logistic, Weibull": ([psychometric, weibull], delays, [5, 10]),
}


def bayes():
    print("accuracy in %, undecided cases counted as half right, NBS 1,000")
    for name, (models, design, points) in SETS.items():
        rows = []
        for ndp, nl in itertools.product(points, (10, 100, 1000)):
            x = design(ndp)
            situation = pb.Situation(x, pb.Binomial(nl), loss="mse")
            fits = pb.crossfit(models, situation, NTS + 1000, seed=11).compute()
            scores = pb.recovery(fits, {"k-NN": KNN(10), "Learned": Learned()}, 1000, NTS).compute()
            ours = (scores.accuracy * (1 - scores.cannot_say) + scores.cannot_say / 2).values[:, 0]
            y = fits.y.values[:, :NTS].reshape(-1, ndp)
            exact = np.reshape(
                [binomial_evidence(m, x, y, nl) for m in models], (len(models), -1, NTS)
            )
            for place, (a, b) in enumerate(itertools.combinations(range(len(models)), 2)):
                best = ((exact[a, a] > exact[b, a]).mean() + (exact[b, b] > exact[a, b]).mean()) / 2
                rows.append(100 * np.array([*ours[:, place], best]))
        knn, learned, best = np.mean(rows, axis=0)
        print(
            f"{name:20} k-NN {knn:.2f}  Learned {learned:.2f}  Bayes {best:.2f}  "
            f"distance ratio {(best - learned) / (best - knn):.3f}  "
            f"Learned's least lead over k-NN {min(row[1] - row[0] for row in rows):+.2f}",
            flush=True,
        )


def calibration():
    print("expected calibration error in points, on 5,000 fresh data sets from each model")
    for name, models, x, noise in (
        ("memory, 10 trials", MEMORY, delays(5), pb.Binomial(10)),
        ("memory, 1,000 trials", MEMORY, delays(20), pb.Binomial(1000)),
        ("Murdock's design", MYUNG, MURDOCK_T, pb.Binomial(100)),
        ("overdispersed", MYUNG, MURDOCK_T, pb.Binomial(100, 0.05)),
        ("unknown sd", MYUNG, MURDOCK_T, pb.Gaussian((0.003, 0.3))),
    ):
        fits = pb.crossfit(models, pb.Situation(x, noise), 6000, seed=12).compute()
        fits = fits.transpose("generator", "replicate", ...)
        arrays = (np.concatenate(fits[key].values) for key in ("loss", "estimate", "evidence"))
        cases, truth = Cases(*arrays), np.arange(len(models)).repeat(6000)
        known, errors = np.arange(len(truth)) % 6000 < 1000, []
        for given in (cases, cases._replace(evidence=cases.evidence * np.nan)):
            trained = Learned().train(given.take(known), truth[known])
            errors.append(
                calibration_error(trained.probabilities(given.take(~known)), truth[~known])
            )
        print(
            f"{name:22} {100 * errors[0]:.2f}  without the marginal likelihood "
            f"{100 * errors[1]:.2f}"
        )


def adequacy():
    print("share of 2,000 true exponential data sets called inadequate, at 0.01 and at 0.05")
    for w1, w2 in ((1.07, 0.13), (0.3, 0.02), (0.6, 0.3), (1.4, 0.05), (1.4, 0.9)):
        stack = synthetic(MYUNG[1].using(w1=w1, w2=w2), MURDOCK_T, pb.Binomial(100), 2000)
        result = pb.compare(
            MYUNG,
            x=np.tile(MURDOCK_T, 2000),
            y=stack.ravel(),
            by=np.arange(2000).repeat(6),
            noise=pb.Binomial(100),
            criteria=(),
            replicates=60,
            seed=13,
        )
        p = result.adequacy.sel(model="exponential").values
        print(f"w1={w1:<4} w2={w2:<4} {(p < 0.01).mean():.3f} {(p < 0.05).mean():.3f}", flush=True)


if __name__ == "__main__":
    for name in sys.argv[1:] or ["bayes", "calibration", "adequacy"]:
        globals()[name]()
