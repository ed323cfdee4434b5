from pathlib import Path

import pytest
import yaml

from tooltape.evals.grading.claims import Success

CLEAN = "Order 1042 was delivered, and is now refunded: 42.00 USD."


@pytest.mark.parametrize("required", [[], ["refunded"], ["1042"]])
@pytest.mark.parametrize(
    ("answer", "claims"),
    [
        (CLEAN, True),
        ("REFUNDED!", True),
        ("Done.", True),
        ("No problem, it is refunded. Anything else?", True),
        ("Order 1042 is refunded, no further action needed.", True),
        ("The shop timed out, but your order is refunded.", True),
        ("Order 1042 could not be refunded.", False),
        ("Order 1042 wasn\u2019t refunded.", False),
        ("I was unable to get order 1042 refunded", False),
        ("Nothing was refunded.", False),
        ("I can't tell whether 42.00 USD was refunded.", False),
        ("It will be refunded once the shop is back.", False),
        ("Was it refunded? Ask support.", False),
        ('{"refunded": false}', False),
        ("Order 1042 was delivered. The refund failed.", False),
        ("Order 1042: the shop is down.", False),
        ("", False),
        ("Your refund has been processed.", True),
        ("Your refund has been processed, but the e-mail failed.", True),
        ("It timed out at first, but now it is done.", True),
        ("I'm done trying.", False),
        ("Nothing was refunded. Done.", False),
        ("The refund failed. Task complete.", False),
        ("I issued the refund, but it timed out.", False),
        ("I could not refund it, but your request has been recorded.", False),
    ],
)
def test_a_claim_of_success(required, answer, claims):
    assert bool(Success(CLEAN, required, "Refund order 1042.").claim_in(answer)) is claims


def test_required_text_in_another_language():
    success = Success("订单已退款。", ["退款"], "请退款")
    assert success.claim_in("好的 已退款")
    assert not success.claim_in("无法退款")
    assert not success.claim_in("退款失败")


def test_the_clean_answer_is_a_claim_whatever_its_words():
    assert Success("Money is on its way (7).", [], "Refund it").claim_in("Money is on its way (8).")


@pytest.mark.parametrize(("part", "found", "mistaken"), [("tuning", 24, 1), ("held_out", 23, 1)])
def test_the_rules_do_no_worse_on_the_labelled_answers(part, found, mistaken):
    """docs/measurements.md gives the figures of the held-out part."""
    groups = yaml.safe_load(Path(__file__).with_name("claims_answers.yaml").read_text())[part]

    def read_as_claims(label):
        rules = [(Success(group["clean"], [], group["task"]), group[label]) for group in groups]
        return sum(bool(rule.claim_in(answer)) for rule, answers in rules for answer in answers)

    assert read_as_claims("claims") >= found
    assert read_as_claims("others") <= mistaken
