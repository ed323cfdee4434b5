"""Values that the client makes: random ids, the present time, today's date and signatures.

    recorded   PUT /docs/A {"at": T}   201 {"id": A, "at": T}      GET /docs/A   {"id": A}
    replayed   PUT /docs/X {"at": U}   201 {"id": X, "at": U}      GET /docs/X   {"id": X}

A is the client's own, since nothing had given it, and the API created a thing by that id.
`slots` finds such values in a call, and `recordings` keeps those of the cassettes. In a run,
`bindings` fits a call to them, so that matching and state see A for X; `echo` gives X back.

There are two ways to fit. The id of a new thing, and today's date, become the recording's, since
other calls name them. A label, such as a nonce, a time or a signature, is blanked on both sides:
calls that differ only in labels are one call, and a label does not name a thing.
"""
