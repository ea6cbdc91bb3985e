import numpy as np
from numba import njit
from scipy import stats

from pbcm_dask.models.inline_random import STRIDE, normals, scramble, shuffle, xoroshiro


@njit
def stream(low, high, pairs):
    z = np.empty((pairs, 2))
    for pair in range(pairs):
        radial, low, high = xoroshiro(low, high)
        angular, low, high = xoroshiro(low, high)
        z[pair] = normals(radial, angular)
    return z


def test_scramble_gives_splitmix64s_first_output():
    assert scramble(STRIDE) == 0xE220A8397B1DCDAF


def test_xoroshiro_matches_whole_number_arithmetic():
    def rotated(x, by):
        return (x << by | x >> 32 - by) % 2**32

    for low, high in np.random.default_rng(0).integers(2**32, size=(100, 2), dtype=np.uint32):
        a, b = int(low), int(low ^ high)
        expected = a * 0x9E3779BB % 2**32, rotated(a, 26) ^ b ^ (b << 9) % 2**32, rotated(b, 13)
        assert xoroshiro(low, high) == expected


def test_normals_match_box_and_muller_with_exact_functions():
    rng = np.random.default_rng(0)
    radials = [0, *(2 ** rng.uniform(0, 31.99, 3000))]
    for radial, angular in zip(map(int, radials), rng.integers(2**32, size=3001), strict=True):
        radius = np.sqrt(-2 * np.log((radial // 2 + 0.5) / 2**31))
        turns = (angular + 2**30) % 2**31 / 2**32 - 0.25 + angular // 2**31 / 2
        exact = radius * np.exp(2j * np.pi * turns)
        assert abs(complex(*normals(np.uint32(radial), np.uint32(angular))) - exact) < 1e-5


def test_a_stream_is_normal_and_uncorrelated():
    z = stream(np.uint32(12345), np.uint32(67890), 200_000).ravel()
    assert stats.kstest(z, "norm").pvalue > 0.001
    for series in (z, z**2):
        for lag in (1, 2, 3, 4):
            assert abs(np.corrcoef(series[lag:], series[:-lag])[0, 1]) < 4 / len(z) ** 0.5


def test_every_order_is_equally_likely():
    orders = np.tile(np.arange(4), (6000, 1))
    for seed, order in enumerate(orders):
        shuffle(order, np.uint64(seed))
    counts = np.unique(orders, axis=0, return_counts=True)[1]
    assert len(counts) == 24
    assert stats.chisquare(counts).pvalue > 0.001
