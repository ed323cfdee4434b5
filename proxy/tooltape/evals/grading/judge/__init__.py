"""The rubric judge: a model that passes or fails an answer on each of a case's criteria."""
