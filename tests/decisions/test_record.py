from itertools import permutations

import pytest

from ishspark.decisions.record import (
    Decision,
    agreed,
    entered_before,
    latest_of,
    repeated,
    standing,
    status,
)

TEXT, EDITED = ("h1a", "h1b"), ("h1a", "h1c")


def made(who, verdict, day=1, time="10:00:00", **more):
    return Decision(verdict, who, f"2026-03-{day:02}T{time}Z", **{"judged": TEXT} | more)


@pytest.mark.parametrize(
    ("decisions", "verdict"),
    [
        ([], None),
        ([made("A", "1", 1), made("a ", "2", 2)], "2"),
        ([made("A", "1", 1), made("B", "2", 2)], None),
        ([made("A", "1", 1), made("B", "2", 2), made("A", "2", 3)], "2"),
        ([made("A", "1", 1), made("A", "2", 2, undone=True)], "1"),
        ([made("A", "1", 1), made("L", "2", 2, settles=True), made("B", "1", 3)], "2"),
        ([made("A", "1", 1), made("L", "2", 2, settles=True), made("L", "3", 3)], "3"),
        ([made("L", "2", 2, settles=True), made("M", "3", 3, settles=True)], "3"),
        ([made("A", "1", 1), made("L", "2", 2, settles=True, undone=True)], "1"),
    ],
)
def test_the_verdict_in_force_goes_by_dates_and_not_by_the_order_of_entry(decisions, verdict):
    assert {agreed(order) for order in permutations(decisions)} == {verdict}


def test_a_date_without_a_time_does_not_lose_to_an_earlier_entry_of_its_day():
    assert agreed([made("A", "1"), made("A", "2", time="00:00:00")]) == "2"
    timed = [made("A", "1", time="15:00:00"), made("A", "2", time="09:00:00")]
    assert agreed([*timed, made("B", "1", time="00:00:00")]) == "1"


def test_a_fault_that_was_upheld_counts_after_an_edit_and_a_dismissal_does_not():
    enemy, fine = made("A", "confirmed"), made("B", "dismissed", 2)
    assert standing([enemy], EDITED) == standing([enemy, fine], EDITED) == ("lapsed", True)
    assert standing([fine], EDITED) == ("lapsed", None)
    assert standing([enemy, fine], TEXT) == ("disputed", True)
    assert status(enemy, [enemy, fine], TEXT) == "disputed"
    assert status(enemy, [enemy, fine], EDITED) == "changed"


def test_copies_give_their_most_careful_verdict_unless_it_was_for_one_pair():
    enemy, fine = made("A", "confirmed"), made("B", "dismissed")
    assert standing([], TEXT, [[fine], [enemy]]).state == "confirmed"
    assert standing([], TEXT, [[fine], [fine, enemy]]).state == "disputed"
    assert standing([fine], TEXT, [[enemy]]).state == "dismissed"
    assert standing([], TEXT, [[made("A", "dismissed", alone=True)]]).state == "open"


def test_a_repeat_is_known_and_undo_takes_back_all_that_said_the_same():
    first, second, third = made("A", "1", 1), made("A", "2", 2), made("A", "2", 3)
    record = [first, second, third, made("B", "1", 4)]
    assert latest_of("a", record) == [third, second]
    assert repeated(made("A", "2", 5), record) is third
    assert repeated(made("A", "1", 5), record) is None
    assert repeated(made("A", "2", 5, settles=True), record) is None
    assert entered_before(Decision("1", "A", judged=("", "")), record) is first
    assert entered_before(Decision("1", "A", judged=EDITED), record) is None
    assert entered_before(made("A", "1", 9), record) is None
