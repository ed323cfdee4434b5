"""A project whose grades hang on seeded faults and on the key, for each way of running an eval."""

import json

from tests.support.offline import exchange

EMAIL = "dana@mail.test"


def add_case(tooltape, name, instruction, **keys):
    content = {"instruction": instruction, "cassettes": ["tape.jsonl"], **keys}
    tooltape.write(f"cases/{name}.json", json.dumps(content))


def seeded_project(tooltape, offline):
    offline.record(exchange(f"GET http://shop.test/customers?email={EMAIL}", {"plan": "gold"}))
    # The instruction is a script, so each case brings its own agent.
    tooltape.write("tooltape.yaml", "agent: {command: ./agent.sh}")
    tooltape.write("agent.sh", "#!/bin/sh\nexec sh\n").chmod(0o755)
    tooltape.write("fault_profiles/coin.yaml", "rules: [{rate: 0.5, fault: status, status: 503}]")
    look_up = f"curl -s http://shop.test/customers?email={EMAIL}"
    expect = {"answer_should_include": "gold"}
    add_case(tooltape, "once", look_up, faults="coin", expect=expect)
    add_case(tooltape, "twice", f"{look_up}; {look_up}", faults="coin", expect=expect)


def grades(folder):
    return {
        str(path.parent.relative_to(folder)): json.loads(path.read_bytes())
        for path in folder.glob("*/*/grade.json")
    }
