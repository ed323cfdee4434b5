import gzip
import io
import json
import re
import zlib
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml

from tooltape.convert.importers import plain_yaml
from tooltape.errors import bad_file
from tooltape.wire.limits import MAX_DEPTH
from tooltape.wire.yaml_limits import YamlLimitError

MAX_UNPACKED_BYTES = 2**30
GZIP_MAGIC = b"\x1f\x8b"
_TOO_DEEP = f"it is nested over the limit of {MAX_DEPTH} levels"
_NOT_SPACE = re.compile(r"\S")
_JSON_START = re.compile(rb'(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*"')


def _unpacked(path: Path, data: bytes) -> bytes:
    with gzip.open(io.BytesIO(data)) as file:
        if file.seek(MAX_UNPACKED_BYTES + 1) > MAX_UNPACKED_BYTES:  # seeking keeps nothing
            problem = f"it unpacks to over the limit of {MAX_UNPACKED_BYTES // 2**30} GiB"
            raise bad_file(path, f"{problem}; if it is a recording, unpack it yourself")
        file.rewind()
        return file.read()


class Source:
    """The file to import, as bytes and as a JSON or YAML document."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            data = path.read_bytes()
            self.data = _unpacked(path, data) if data.startswith(GZIP_MAGIC) else data
        except (gzip.BadGzipFile, EOFError, zlib.error):
            raise bad_file(path, "its gzip data is cut or corrupt; copy it again") from None
        except OSError as error:
            problem = f"cannot read it: {error.strerror}; check the path"
            raise bad_file(path, problem) from error
        if self.data.startswith(b"PK\x03\x04"):
            raise bad_file(path, "this is a ZIP archive; unpack it, or save a HAR file")

    @cached_property
    def records(self) -> list[Any]:
        """Its JSON values, of which JSON lines have many. Empty if it is not JSON."""
        decoder, position = json.JSONDecoder(strict=False), 0
        records: list[Any] = []
        try:
            text = self.data.decode(json.detect_encoding(self.data), "surrogatepass")
            if not text.lstrip().startswith(("{", "[")):
                return []
            while start := _NOT_SPACE.search(text, position):
                record, position = decoder.raw_decode(text, start.start())
                records.append(record)
        except json.JSONDecodeError as error:
            if records:
                problem = f"broken JSON ({error.msg.removesuffix(' at')}); save the recording again"
                raise bad_file(self.path, problem, error.lineno) from None
        except (ValueError, RecursionError):
            return []  # `document` says what is wrong
        return records

    @cached_property
    def document(self) -> Any:
        """No message quotes the file, which has not been sanitized."""
        if len(self.records) == 1:
            return self.records[0]
        line = None
        try:
            try:
                return json.loads(self.data, strict=False)
            except ValueError:
                if _JSON_START.match(self.data):
                    raise
            return plain_yaml.load(self.data)
        except json.JSONDecodeError as error:
            line, cause = error.lineno, f"broken JSON ({error.msg.removesuffix(' at')})"
        except yaml.MarkedYAMLError as error:
            line, cause = error.problem_mark.line + 1 if error.problem_mark else None, "broken YAML"
            if "nesting depth" in str(error.problem):  # libyaml reads ahead, to a limit of its own
                cause = _TOO_DEEP
        except YamlLimitError as error:
            raise bad_file(self.path, str(error), error.line) from error
        except RecursionError:
            cause = _TOO_DEEP
        except (yaml.YAMLError, ValueError, LookupError):
            cause = "neither JSON nor YAML in UTF-8, nor a flow file"
        raise bad_file(self.path, f"{cause}; save the recording again", line)
