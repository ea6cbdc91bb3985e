"""CPU time, as the least of a few tries: the machines that we measure on are noisy."""

import time


def cpu(work, tries=3):
    seconds = []
    for _ in range(tries):
        start = time.process_time()
        work()
        seconds.append(time.process_time() - start)
    return min(seconds)
