"""A trace as one conversation of chat messages in OpenAI's style."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from tooltape.tools.models import chat
from tooltape.tools.models.chat import Json
from tooltape.trace.links import Requested
from tooltape.trace.reader import Trace
from tooltape.trace.requested import requests_served
from tooltape.trace.step import Step
from tooltape.wire import jsontext


@dataclass(frozen=True)
class TrialTexts:
    """What an eval keeps beside a trial's trace. Empty where it is unknown."""

    instruction: str = ""
    answer: str = ""


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else jsontext.dump(value)


def reply_of(step: Step) -> Json | None:
    """The assistant's message, if the model gave one."""
    return step.result if chat.at(step.result, "role") == "assistant" else None


def transcript(trace: Trace, told: TrialTexts) -> list[Json]:
    conversation = _Conversation()
    served = requests_served(trace.steps)
    for step in trace.steps:
        if step.type == "model_call":
            conversation.add_model_call(step)
        elif step.type == "tool_call":
            conversation.add_tool_call(step, served.get(step.index))
    messages = conversation.messages
    if told.instruction and not any(message["role"] == "user" for message in messages):
        messages.insert(0, chat.message("user", told.instruction))
    answer = chat.message("assistant", told.answer)
    if told.answer and not (messages and _essence(messages[-1]) == _essence(answer)):
        messages.append(answer)
    return messages


class _Conversation:
    """Prompts repeat, trim or restart the history, so each adds only what is new in it."""

    def __init__(self) -> None:
        self.messages: list[Json] = []
        self._said: Counter[tuple[str, str]] = Counter()
        self._unserved: dict[Requested, Json] = {}
        self._untold: dict[Requested, Json] = {}
        """Results that no prompt has shown yet."""

    def add_model_call(self, step: Step) -> None:
        prompt = step.messages or []
        self._take_results(prompt)
        repeats: Counter[tuple[str, str]] = Counter()
        for message in prompt:
            if message.get("role") not in (None, "tool") and not message.get("tool_calls"):
                essence = _essence(message)
                repeats[essence] += 1
                if repeats[essence] > self._said[essence]:
                    self._say(message)
        if reply := reply_of(step):
            calls = [
                call | {"id": call.get("id") or f"step_{step.index}_{position}"}
                for position, call in enumerate(chat.objects(reply.get("tool_calls")))
            ]
            self._say(chat.message("assistant", reply.get("content"), calls))
            for position, call in enumerate(calls):
                request, result = Requested(step.index, position), chat.tool_result(call["id"], "")
                self._unserved[request] = self._untold[request] = result
                self.messages.append(result)

    def add_tool_call(self, step: Step, request: Requested | None) -> None:
        outcome = as_text({"error": step.error} if step.error and not step.result else step.result)
        if request in self._unserved:
            self._unserved.pop(request)["content"] = outcome
            return
        # A retry that the model never saw may be a second refund, so it stands as a call of its
        # own, and the first attempt keeps its own result.
        if request:
            self._untold.pop(request, None)
        call = chat.tool_call(f"step_{step.index}", step.tool, step.arguments)
        self.messages += [
            chat.message("assistant", None, [call]),
            chat.tool_result(call["id"], outcome),
        ]

    def _take_results(self, prompt: list[Json]) -> None:
        """The model's view wins: it also covers the tools that never use the network."""
        shown = {str(message.get("tool_call_id")): message.get("content") for message in prompt}
        for request, result in reversed(list(self._untold.items())):
            if (content := shown.pop(str(result["tool_call_id"]), None)) is not None:
                result["content"] = content
                del self._untold[request]

    def _say(self, message: Json) -> None:
        self._said[_essence(message)] += 1
        self.messages.append(message)


def _essence(message: Json) -> tuple[str, str]:
    return str(message["role"]), as_text(message.get("content") or "").strip()
