import asyncio

from tooltape.evals.trials.driver import AgentReply
from tooltape.evals.trials.redelivery import redelivered
from tooltape.session.kill_switch import KillSwitch


def test_what_a_killed_start_said_is_kept_apart_from_the_answer():
    switch, answers = KillSwitch(), ["Paid.", "It failed."]

    async def deliver(_limit_s):
        switch.was_pulled = len(answers) > 1
        return AgentReply(answers.pop(0))

    reply = asyncio.run(redelivered(switch, deliver, 10))
    assert (reply.answer, reply.before_crash) == ("It failed.", "Paid.\n")
    assert "unfinished answer:\nPaid.\n" in reply.stderr
