from tests.handlers.shop import CANCEL, cancel, cancelled, handler, read, set_up
from tests.support.offline import exchange, response
from tooltape.replay.handlers.verification import verify
from tooltape.report.verification import verification_lines


def verified(offline):
    paths = [offline.folder / name for name in offline.recorded]
    return verify(offline.project.cassette_set(paths).handlers)


def test_each_recording_is_tried_in_its_own_state(offline):
    set_up(offline)
    refused = exchange(cancel(1), response({"error": "not pending"}, 409))
    offline.record(read(1), exchange(cancel(1), response(None, 503)), cancelled(1), refused)
    offline.record(read(1, "shipped"), refused, name="another-day.jsonl")
    (result,) = verified(offline)
    assert (result.reproduced, result.recordings, result.left_out) == (3, 3, 1)


def test_the_first_difference_is_shown_sanitized(offline):
    secret, email = "sk-" + "a1B2c3D4" * 4, "gwen.abernathy@gmail.com"
    set_up(offline, CANCEL.replace('= "cancelled"', f'= "void {secret} {email}"'))
    offline.record(read(1), cancelled(1), read(2, "shipped"), cancelled(2), cancelled(3))
    text = "\n".join(verification_lines(verified(offline)))
    assert "reproduces 0 of 3 recordings" in text
    assert 'result.status: recorded "cancelled", handler "void ' in text
    assert "status: recorded 201, handler 409" in text
    assert "read get_order(order_id=3), which no recording answers" in text
    assert secret not in text
    assert email not in text


def test_only_the_fresh_words_are_excused(offline):
    set_up(offline, handler('return f"made c_{world.new_id()} for 5 at {world.now.isoformat()}"'))
    offline.record(
        exchange(cancel(1), response(b"made c_7 for 5 at 2026-01-02T03:04:05Z")),
        exchange(cancel(2), response(b"made c_8 for 6 at 2026-01-02T03:04:06Z")),
    )
    (result,) = verified(offline)
    assert (result.reproduced, result.recordings, result.fresh_fields) == (1, 2, ["result"])


def test_a_fresh_id_does_not_pass_for_one_that_the_call_gave(offline):
    set_up(offline, handler('return {"order_id": world.new_id()}'))
    offline.record(exchange(cancel("A17"), {"order_id": "A17"}))
    assert verified(offline)[0].reproduced == 0


def test_a_handler_cannot_read_the_recording_under_test(offline):
    declared = {"route": "GET /orders/{order_id}", "handler": "handlers.py:cancel_order"}
    set_up(offline, handler("return world.read(call.tool, **call.arguments)"), get_order=declared)
    offline.record(read(1), read(1), cancelled(1))
    assert [(r.reproduced, r.recordings) for r in verified(offline)] == [(0, 2), (0, 1)]


def test_a_handler_cannot_read_what_its_own_write_left(offline):
    set_up(offline, handler('return world.read("get_order", **call.arguments)'))
    offline.record(cancelled(1), read(1, "cancelled"))
    assert verified(offline)[0].reproduced == 0
