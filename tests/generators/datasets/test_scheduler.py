from collections import Counter
from itertools import cycle, groupby, islice
from random import Random

import pytest

from kumihan.generators.datasets.scheduler import Scheduler


def schedule_units(windows, workers, get_key, choose_worker):
    """Return the units of each worker, when `choose_worker` decides which one asks next."""
    scheduler = Scheduler(iter(windows), get_key, sum(map(len, windows)), workers)
    queues = {worker: scheduler.iter_batches() for worker in range(workers)}
    scheduled = [[] for _ in queues]
    while queues:
        worker = choose_worker(list(queues))
        if batch := next(queues[worker], None):
            scheduled[worker] += batch
        else:
            del queues[worker]
    return scheduled


@pytest.mark.parametrize("workers", [1, 2, 7])
@pytest.mark.parametrize("seed", range(5))
def test_every_unit_is_scheduled_once_past_empty_windows(workers, seed):
    windows = [[], list(range(300)), [], [], [300], list(range(301, 350)), []]
    scheduled = schedule_units(windows, workers, lambda unit: unit % 13, Random(seed).choice)
    assert sorted(unit for units in scheduled for unit in units) == list(range(350))


def test_workers_share_few_fonts():
    scheduled = schedule_units([list(range(6000))], 2, lambda unit: unit % 40, Random(0).choice)
    first, second = ({unit % 40 for unit in units} for units in scheduled)
    assert min(len(first), len(second)) > 15 and len(first & second) <= 6


@pytest.mark.parametrize("worker_count", [1, 2, 16])
@pytest.mark.parametrize(("font_count", "size_count"), [(2, 7), (40, 7), (49, 15)])
def test_a_stopped_run_has_most_fonts_and_sizes(worker_count, font_count, size_count):
    random = Random(0)
    keys = [(random.randrange(font_count), random.randrange(size_count)) for _ in range(32_768)]
    scheduler = Scheduler(iter([list(range(len(keys)))]), keys.__getitem__, 10**7, worker_count)
    queues = [scheduler.iter_batches() for _ in range(worker_count)]
    scheduled = list(islice((keys[unit] for queue in cycle(queues) for unit in next(queue)), 20_000))
    for page_count, min_fraction in ((321, 0.6), (2000, 0.85), (20_000, 1)):
        fonts, sizes = map(Counter, zip(*scheduled[:page_count], strict=True))
        assert len(fonts) >= min_fraction * font_count and len(sizes) >= min_fraction * size_count
        assert max(fonts.values()) / page_count < 1 / font_count + 0.1


def test_units_with_one_key_are_mostly_made_together():
    random = Random(0)
    keys = [random.randrange(280) for _ in range(6000)]
    scheduled = schedule_units([list(range(6000))], 2, keys.__getitem__, random.choice)
    assert sum(1 for units in scheduled for _ in groupby(units, keys.__getitem__)) < 1.3 * 280
