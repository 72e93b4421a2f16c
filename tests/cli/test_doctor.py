import pytest

from tests.core.judge.fake_jev import ERRORS, KEY


@pytest.fixture
def hosted(jev, monkeypatch):
    monkeypatch.setenv("TYPESAFE_API_KEY", KEY)
    monkeypatch.setenv("GROUNDRULE_JUDGE_API_BASE", jev.url)
    return jev


def test_the_embedded_judge_gets_every_known_answer(cli):
    finished = cli("doctor")
    assert finished.code == 0
    assert "Judge: local" in finished.out
    assert "6 of 6 right" in finished.out


def test_a_server_that_answers_without_reading_is_found_out(cli, hosted):
    finished = cli("doctor")
    assert finished.code == 1
    assert "expected a sure 'delivery'" in finished.out
    assert "jev-1.14.0" in finished.out


def test_a_wrong_key_is_named_but_not_shown(cli, hosted):
    hosted.queue = [ERRORS[401]]
    finished = cli("doctor")
    assert finished.code == 2
    assert "key is missing or wrong" in finished.err
    assert KEY not in finished.out + finished.err


def test_no_judge_needs_no_check(cli):
    assert "nothing to check" in cli("doctor", "--judge", "none").out
