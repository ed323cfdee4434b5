"""Reads data/synth_dataset_v2.json of Microsoft's presidio-research as samples."""

import json
from collections.abc import Iterator
from pathlib import Path

from benchmarks.privacy.labels import EITHER, KEEP, Leaf, Sample

_KINDS = {
    "PERSON": "name",
    "STREET_ADDRESS": "address",
    "PHONE_NUMBER": "phone",
    "EMAIL_ADDRESS": "email",
    "CREDIT_CARD": "card",
    "IBAN_CODE": "iban",
    "US_SSN": "national_id",
    "US_DRIVER_LICENSE": "national_id",
    "IP_ADDRESS": "ip",
    "ORGANIZATION": KEEP,
    "GPE": KEEP,
}


def read_second_half(file: Path) -> Iterator[Sample]:
    """The rules were tuned with the first half in view."""
    sentences = json.loads(file.read_bytes())
    for sentence in sentences[len(sentences) // 2 :]:
        text, spans = sentence["full_text"], sentence["spans"]
        labels = [(_KINDS.get(s["entity_type"], EITHER), s["entity_value"]) for s in spans]
        yield Sample(text[:40], True, "/v1/items/1", {"text": text}, [Leaf(text, labels, [])])
