"""An agent that is an HTTP service, and outlives its trials."""
