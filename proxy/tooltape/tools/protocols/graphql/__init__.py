"""GraphQL over HTTP: by POST or GET, alone or in a batch."""
