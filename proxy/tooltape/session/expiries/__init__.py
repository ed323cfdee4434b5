"""The expiry of a cookie, a credential or a signed link keeps its distance from now."""
