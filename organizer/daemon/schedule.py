"""Cron schedules with their standard meaning, which APScheduler's own cron trigger departs from."""

from collections.abc import Callable
from datetime import datetime

from apscheduler.schedulers.background import BackgroundScheduler
from apscheduler.triggers.base import BaseTrigger
from cronsim import CronSim

NAP_SECONDS = 60


class Cron(BaseTrigger):  # type: ignore[misc]
    def __init__(self, expression: str) -> None:
        self.expression = expression

    def get_next_fire_time(self, previous_fire_time: datetime | None, now: datetime) -> datetime | None:
        return next(CronSim(self.expression, (previous_fire_time or now).astimezone(now.tzinfo)), None)


def start(jobs: list[tuple[str, Callable[[], None]]]) -> BackgroundScheduler:
    """Runs that were missed while the machine slept happen once, on waking."""
    scheduler = BackgroundScheduler(job_defaults={"coalesce": True, "misfire_grace_time": None})
    for expression, job in jobs:
        scheduler.add_job(job, Cron(expression))
    # Timers stand still during sleep, so something must make the scheduler look at the clock.
    scheduler.add_job(scheduler.wakeup, "interval", seconds=NAP_SECONDS)
    scheduler.start()
    return scheduler


def was_missed(expression: str, last: float | None) -> bool:
    """Whether the schedule has come due since the job last ran."""
    due = next(CronSim(expression, datetime.now().astimezone(), reverse=True), None)
    return bool(due and last is not None and last < due.timestamp())
