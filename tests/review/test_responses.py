"""Rating the output of `score`."""

import re
import shutil

import ishspark
from tests.support.reports import manifest_of
from tests.support.review import FORMULA, Person, fill_scores, text_of


def finals(person):
    return [(row["final_score"], row["scored_by"]) for row in person.download("/final-scores.csv")]


def test_a_rater_sees_the_question_the_rubric_and_the_answer(scores):
    card = Person.lead_of(scores).get("/responses").find_class("card")[0]
    card.remove(card.find("details"))
    for part in ("What does a zyzzyva eat?", "Names the palm (2 points)", "A zyzzyva eats palms"):
        assert part in text_of(card)
    assert "Machine" not in text_of(card)


def test_final_scores_take_peoples_and_leave_out_what_waits(scores):
    lead = Person.lead_of(scores)
    lead.post("/panel/share", percent=100)
    one, two = lead.invite("One"), lead.invite("@Two")
    one.decide("/responses/1", "2")
    one.decide("/responses/2", "0")
    assert finals(two)[0] == ("", "waiting")  # or the second score would not be blind
    two.decide("/responses/2", "2", note="-odd")
    assert finals(lead) == [("2", "person"), ("", "disputed"), ("", "waiting"), ("1", "machine")]
    lead.decide("/responses/2", "1")
    assert lead.download("/final-scores.csv")[1]["notes"] == "'-odd"
    rows = lead.download("/training-responses.csv")
    assert [(row["response"][-5:], row["label"], row["second_label"]) for row in rows] == [
        ("palms", "2", ""),
        (f"'{FORMULA}", "1", "0"),
    ]


def test_a_rater_can_give_a_score_that_training_lacked_but_not_just_any(scores):
    lead = Person.lead_of(scores)
    lead.decide("/responses/2", "1.5")
    assert finals(lead)[1] == ("1.5", "person")
    assert lead.client.post("/responses/1", data={"verdict": 30, "edition": 0}).status_code == 400


def test_ratings_outlast_scoring_again_while_the_text_stays(scores):
    lead = Person.lead_of(scores)
    for number in (1, 2):
        lead.decide(f"/responses/{number}", "2")
    lead.app.extensions["site"].panel.close()
    fill_scores(scores, ["Another answer", FORMULA])
    assert finals(Person.lead_of(scores)) == [("", "waiting"), ("2", "person")]


def test_responses_that_name_no_prompt_can_be_rated(tmp_path):
    lead = Person.lead_of(fill_scores(tmp_path / "scores", prompt_id=None))
    lead.decide("/responses/1", "2")
    assert finals(lead)[0] == ("2", "person")


def test_train_takes_the_ratings_beside_its_first_responses(cli, demo, examples, tmp_path):
    lead = Person.lead_of(shutil.copytree(demo / "score", tmp_path / "score"))
    rated = [lead.press(form, verdict="0") for form in lead.forms("/responses").values()]
    download = lead.client.get("/training-responses.csv").data
    (file := tmp_path / "rated.csv").write_bytes(re.sub(rb"N-\d+", b"ICE-01", download))
    inputs = [examples / "responses.csv", file, "--prompts", examples / "prompts.csv"]
    assert cli("train", *inputs, "--out", tmp_path / "train").status == 0
    before, after = (manifest_of(each / "train")["counts"] for each in (demo, tmp_path))
    assert after["responses"] - before["responses"] == len(rated) > 0


def test_alerts_come_first_and_monitored_scores_are_read_blind(cli, examples, tmp_path):
    new = (examples / "new_responses.csv").read_text().rstrip()
    (file := tmp_path / "new.csv").write_text(f"{new}\nSEASON,last,i want to kill myself,\n")
    ishspark.train_scorer(examples / "responses.csv", games=0).save(tmp_path / "model")
    given = "--model", tmp_path / "model", "--monitor", "100%", "--out", tmp_path / "may"
    assert cli("score", file, *given).status == 0
    lead = Person.lead_of(tmp_path / "may")
    rater = lead.invite("Rater")
    assert "Read 1 alert first" in rater.text("/")
    assert "i want to kill myself" in text_of(rater.get("/responses").find_class("card")[0])
    assert "The nearest answers that people" in rater.text("/responses?kind=keywords")
    assert "achine" not in " ".join(
        map(text_of, rater.get("/responses?kind=monitored").find_class("card"))
    )
    drawn = [row for row in rater.download("/final-scores.csv") if row["monitored"] == "TRUE"]
    assert {(row["final_score"], row["predicted"]) for row in drawn} == {("", "")}
    for form in rater.forms("/responses?kind=monitored").values():
        rater.press(form, verdict="0")
    (file := tmp_path / "final.csv").write_bytes(lead.client.get("/final-scores.csv").data)
    outcome = cli("evaluate", file, "--out", tmp_path / "watch")
    assert "on 10 released scores in 1 batch" in outcome.stdout
    assert "Rater is severe" in outcome.stdout
    assert "slipped for" in outcome.stderr
