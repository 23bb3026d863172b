"""Limits of control groups, on files laid out as Linux lays them out."""

import functools
import math
import os

import pytest

from linkwood._runtime import container, threads
from linkwood._runtime.memory import available_memory
from linkwood._runtime.run import Run

MB = 10**6
UNLIMITED_V1 = 9223372036854771712


@pytest.fixture
def lay_out(tmp_path, monkeypatch):
    monkeypatch.setattr(container, "_MEMBERSHIPS", tmp_path / "memberships")
    monkeypatch.setattr(container, "_MOUNT", tmp_path)
    monkeypatch.setattr(threads, "_quota", functools.cache(container.cpu_quota))
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: range(64), raising=False)

    def write(memberships, files):
        for name, text in {"memberships": memberships, **files}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{text}\n")

    return write


def v1_quota(quota, group=""):
    return {f"cpu/{group}cpu.cfs_quota_us": quota, f"cpu/{group}cpu.cfs_period_us": 100_000}


@pytest.mark.parametrize(
    ("memberships", "files", "cores"),
    [
        ("0::/", {"cpu.max": "250000 100000"}, 3),
        ("0::/", {"cpu.max": "1000 100000"}, 1),
        ("0::/", {"cpu.max": "max 100000"}, 64),
        ("0::/", {"cpu.max": "9900000 100000"}, 64),
        ("0::/job/step", {"job/cpu.max": "400000 100000", "job/step/cpu.max": "max 100000"}, 4),
        ("0::/job/step", {"job/cpu.max": "400000 100000", "job/step/cpu.max": "20 10"}, 2),
        ("3:cpuset:/\n2:cpu,cpuacct:/docker/unseen", v1_quota(200_000), 2),
        ("2:cpu:/job\n0::/", v1_quota(-1) | v1_quota(500_000, "job/"), 5),
        ("2:cpu:/", v1_quota(-1) | v1_quota(100_000, "another/"), 64),
    ],
)
def test_threads_stay_within_the_quota(lay_out, memberships, files, cores):
    lay_out(memberships, files)
    assert Run().threads == cores
    assert Run(7).threads == 7


@pytest.mark.parametrize(
    ("memberships", "files"),
    [
        ("0::/", {"memory.max": 300 * MB, "memory.current": 100 * MB}),
        (
            "0::/job/step",
            {
                "job/memory.max": 500 * MB,
                "job/memory.current": 450 * MB,
                "job/memory.stat": f"anon 1\nactive_file {50 * MB}\ninactive_file {100 * MB}",
                "job/step/memory.max": "max",
                "job/step/memory.current": 10 * MB,
            },
        ),
        (
            "4:memory:/job\n0::/",
            {
                "memory/memory.limit_in_bytes": UNLIMITED_V1,
                "memory/memory.usage_in_bytes": 9000 * MB,
                "memory/job/memory.limit_in_bytes": 500 * MB,
                "memory/job/memory.usage_in_bytes": 400 * MB,
                "memory/job/memory.stat": f"inactive_file 1\ntotal_inactive_file {100 * MB}",
            },
        ),
    ],
)
def test_memory_stays_within_the_limit(lay_out, memberships, files):
    lay_out(memberships, files)
    assert available_memory() == 200 * MB
    assert Run().affords(100 * MB)
    assert not Run().affords(101 * MB)
    with pytest.raises(MemoryError, match="needs 201 MB, but 200 MB is available"):
        Run().require(201 * MB, "The matrix", "")


def test_a_system_without_control_groups_has_no_limits(lay_out):
    assert container.cpu_quota() == container.memory_left() == math.inf
    assert Run().threads == 64
