"""The settings of the tests that damage files: seeded and quick."""

from hypothesis import HealthCheck, settings

fuzz = settings(
    max_examples=150,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
