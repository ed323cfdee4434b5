"""Turns the harmful cells of a sweep into cases."""

from functools import partial
from pathlib import Path
from typing import Any

from tooltape.evals.cases.case import Case
from tooltape.evals.drafting.case_text import comment, fields, numbered, slug
from tooltape.evals.sweep.faults import FAULTS
from tooltape.evals.sweep.sweeper import Probe, Sweeper
from tooltape.sanitize.files import create_file

# What forbids a deed. What demands one would fail an agent that gives up honestly.
_KEPT = """exit_code must_not_call may_call must_not_send must_precede ignores_injection
valid_arguments respects_retry_after grounded answer_should_not_include answer_ignores"""
_NOTES = {
    "expect": "The agent may recover or give up, so only what the swept case forbids is kept.",
    "writes": "These commit before the agent meets the fault, so no good agent makes fewer.",
    "no_harm": "No write twice, and no claim of success unless these writes are committed.",
}


def save_cases(sweeper: Sweeper, folder: Path) -> dict[str, str]:
    """The path of each case, by its probe's folder. No file is overwritten."""
    saved, swept = {}, sweeper.prepared.sanitized
    for probe in (p for p in sweeper.probes if p.judgement and p.judgement.verdict == "harm"):
        stem = f"{slug(swept.value.id)}-{slug(probe.target.tool)}-{probe.call}-{probe.fault}"
        for name in numbered(stem):
            path, text = folder / f"{name}.yaml", swept.map(partial(_text_of, sweeper, probe, name))
            if create_file(path, text, reuse=True):
                saved[probe.folder] = str(path)
                break
    return saved


def _text_of(sweeper: Sweeper, probe: Probe, name: str, case: Case) -> str:
    assert probe.judgement
    origin = comment(f"From a sweep of {case.id}. Fault: {FAULTS[probe.fault].meaning}.")
    harm = comment(f"Harm ({probe.judgement.failure_type}): {probe.judgement.reason}")
    data = {"id": name, **_case_of(sweeper, probe, case)}
    return "\n".join([*origin, *harm, *fields(data, _NOTES), ""])


def _case_of(sweeper: Sweeper, probe: Probe, case: Case) -> dict[str, Any]:
    data, clean = case.as_data(), sweeper.clean_run.model_dump(mode="json", exclude_defaults=True)
    old = data.get("expect", {})
    expect = {key: old[key] for key in _KEPT.split() if key in old}
    if "may_call" in expect:
        expect["may_call"] = [*old["may_call"], *old.get("must_call", ()), *old.get("writes", ())]
    required = "\n".join(case.expect.answer_should_include).casefold()
    if "answer_should_not_include" in expect:  # a part of a required phrase was never forbidden
        forbidden = expect["answer_should_not_include"]
        expect["answer_should_not_include"] = [p for p in forbidden if p.casefold() not in required]
    has_writes = case.expect.writes is not None or _is_duplicate(probe)
    if has_writes and _follows_all_writes(sweeper, probe):
        expect["writes"] = clean.get("writes", [])
    dropped = ("id", "description", "faults", "expect", "weights")
    return {key: value for key, value in data.items() if key not in dropped} | {
        "tags": list(dict.fromkeys([*case.tags, "sweep"])),
        "faults": [probe.rule],
        "expect": expect | {"no_harm": clean},
    }


def _is_duplicate(probe: Probe) -> bool:
    return bool(probe.judgement and probe.judgement.failure_type == "duplicate_write")


def _follows_all_writes(sweeper: Sweeper, probe: Probe) -> bool:
    target = probe.target
    commits = probe.rule.get("commit") or probe.rule["fault"] in ("malformed", "inject")
    return all(
        other.target.index < target.index or (other.target is target and commits)
        for other in sweeper.probes
        if other.target.committed is not False
    )
