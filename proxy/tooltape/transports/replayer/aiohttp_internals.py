"""Every use of a private name of aiohttp. A test fails when an upgrade moves one."""

from aiohttp import web

_INVENTED = ("Content-Type", "Date", "Server")


class ExactStream(web.StreamResponse):
    """Sends none of the headers that aiohttp would make up where the recording has none."""

    async def _prepare_headers(self) -> None:
        absent = [name for name in _INVENTED if name not in self.headers]
        await super()._prepare_headers()
        for name in absent:
            self.headers.popall(name, None)


class ExactResponse(ExactStream, web.Response):
    pass
