from tooltape.sanitize.place import Place
from tooltape.sanitize.rules import Rules
from tooltape.sanitize.walker import Walker
from tooltape.wire.message import Request


class _Collector(Walker):
    def __init__(self) -> None:
        super().__init__(Rules())
        self.texts: list[str] = []

    def prose(self, place: Place, text: str) -> str:
        self.texts.append(text)
        return text


def texts_in(request: Request) -> str:
    """All that a request's body says, a text on each line, with its wrappings undone."""
    collector = _Collector()
    collector.body(request, Place())
    return "\n".join(collector.texts)
