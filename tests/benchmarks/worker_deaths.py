"""Workers join a TLS cluster and are killed, 30 times, while the driver talks to all of them."""

import os
import sys

import psutil

import pbcm_dask as pb
from tests.loopback import wait_for


def main(rounds=30):
    with pb.cluster(workers=2) as client:
        client.wait_for_workers(2)
        survivor = min(client.nthreads())
        for done in range(rounds):
            (victim,) = wait_for(lambda: client.nthreads().keys() - {survivor})
            pid = client.submit(os.getpid, workers=[victim], pure=False).result(60)
            numbers = client.map(abs, range(-100 * done - 100, -100 * done))
            total = client.submit(sum, numbers, workers=[survivor])
            psutil.Process(pid).kill()
            assert total.result(60) == sum(range(100 * done + 1, 100 * done + 101))
            wait_for(lambda gone=victim: gone not in client.nthreads())
        assert survivor in client.nthreads()
    print(f"{rounds} workers joined and were killed, with no error")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
