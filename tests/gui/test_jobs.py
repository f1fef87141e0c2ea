import threading
import time
from itertools import count

import pytest
from PySide6.QtCore import QEventLoop, QObject, QTimer
from shiboken6 import delete

from homolog_gui.state.jobs import Jobs, Lane


@pytest.fixture
def jobs(qtbot):
    runner = Jobs()
    yield runner
    runner.shutdown()


def endless(closed=None):
    try:
        for number in count():
            time.sleep(0.001)
            yield number
    finally:
        if closed is not None:
            closed.append(True)


def start(jobs, steps, **options):
    endings, seen = [], []
    job = jobs.start(
        "Work",
        steps,
        on_items=seen.extend,
        on_finished=lambda result: endings.append(("finished", result, threading.current_thread())),
        on_failed=lambda error: endings.append(("failed", type(error))),
        on_cancelled=lambda: endings.append("cancelled"),
        **options,
    )
    return job, endings, seen


def test_every_item_and_then_the_result_reach_the_gui_thread(qtbot, jobs):
    def steps():
        yield from range(100)
        return "model"

    _, endings, seen = start(jobs, steps())
    qtbot.waitUntil(jobs.is_idle)
    assert (seen, endings) == (list(range(100)), [("finished", "model", threading.main_thread())])


def test_stop_keeps_the_last_item_and_closes_the_generator(qtbot, jobs):
    closed = []
    job, endings, seen = start(jobs, endless(closed))
    qtbot.waitUntil(lambda: bool(seen))
    job.stop()
    qtbot.waitUntil(jobs.is_idle)
    job.cancel()
    assert (endings, closed) == ([("finished", seen[-1], threading.main_thread())], [True])


def test_nothing_arrives_after_cancel(qtbot, jobs):
    job, endings, seen = start(jobs, endless())
    qtbot.waitUntil(lambda: bool(seen))
    job.cancel()
    job.cancel()
    before = list(seen)
    qtbot.waitUntil(jobs.is_idle)
    assert (endings, seen) == (["cancelled"], before)


def test_a_failure_is_an_ending(qtbot, jobs):
    _, endings, _ = start(jobs, (1 / number for number in (1, 0)))
    qtbot.waitUntil(jobs.is_idle)
    assert endings == [("failed", ZeroDivisionError)]
    with qtbot.waitSignal(jobs.failed):
        jobs.call("", lambda: 1 / 0)


def test_a_short_job_runs_beside_a_long_one(qtbot, jobs):
    long, _, _ = start(jobs, endless(), lane="training")
    _, endings, _ = start(jobs, iter("a"), lane="partner")
    qtbot.waitUntil(lambda: bool(endings))
    assert jobs.running() == [long]


def test_a_lane_runs_only_its_newest_job_once_the_old_thread_has_ended(qtbot, jobs):
    closed = []
    _, first, seen = start(jobs, endless(closed), lane="one")
    qtbot.waitUntil(lambda: bool(seen))
    _, second, _ = start(jobs, endless(), lane="one")
    _, third, _ = start(jobs, (list(closed) for _ in range(1)), lane="one")
    qtbot.waitUntil(jobs.is_idle)
    assert (first, second, third[0][:2]) == (["cancelled"], ["cancelled"], ("finished", [True]))


def test_a_deleted_owner_hears_nothing(qtbot, jobs):
    owner = QObject()
    _, endings, _ = start(jobs, endless(), owner=owner)
    delete(owner)
    qtbot.waitUntil(jobs.is_idle)
    assert endings == []


def test_shutdown_leaves_no_thread(jobs):
    before = set(threading.enumerate())
    _, endings, _ = start(jobs, endless())
    jobs.shutdown()
    assert endings == ["cancelled"]
    assert set(threading.enumerate()) <= before


def test_other_jobs_report_while_a_callback_waits_on_a_dialog(qtbot, jobs):
    heard = []

    def wait_as_a_dialog_does(_):
        loop = QEventLoop()
        jobs.call("", lambda: "inner", on_finished=lambda result: (heard.append(result), loop.quit()))
        QTimer.singleShot(3000, loop, loop.quit)
        loop.exec()
        heard.append("outer")

    jobs.call("", int, on_finished=wait_as_a_dialog_does)
    qtbot.waitUntil(lambda: len(heard) == 2, timeout=10_000)
    assert heard == ["inner", "outer"]


def test_no_job_runs_beside_the_preloading_of_modules(qtbot, jobs):
    events, gate = [], threading.Event()
    jobs.call("", lambda: (gate.wait(30), events.append("imported")), lane=Lane.PRELOADING)
    jobs.call("", lambda: events.append("opened"))
    qtbot.wait(150)
    gate.set()
    qtbot.waitUntil(jobs.is_idle)
    assert events == ["imported", "opened"]


def test_a_job_rests_while_more_urgent_work_goes_on_and_can_be_cancelled_there(qtbot, jobs):
    job, endings, seen = start(jobs, endless(), rests_for=("urgent",))
    urgent, _, others = start(jobs, endless(), lane="urgent")
    qtbot.waitUntil(lambda: len(others) > 200)
    before = len(seen)
    qtbot.waitUntil(lambda: len(others) > 500)
    assert len(seen) == before
    urgent.cancel()
    qtbot.waitUntil(lambda: len(seen) > before)
    start(jobs, endless(), lane="urgent")
    jobs.shutdown()
    assert endings == ["cancelled"] and not job.running
