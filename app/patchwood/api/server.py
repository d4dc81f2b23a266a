"""Serve the application until a signal comes."""

from contextlib import closing

import uvicorn

from patchwood.api.app import create_app
from patchwood.service.context import Context
from patchwood.settings import Settings

# Under the ten seconds after which Docker kills.
_SHUTDOWN_SECONDS = 8


def serve(settings: Settings) -> None:
    with closing(Context.open(settings)) as context:
        config = uvicorn.Config(
            create_app(context, is_stopping=lambda: server.should_exit),
            host=settings.host,
            port=settings.port,
            log_config=None,
            timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
        )
        server: uvicorn.Server = uvicorn.Server(config)
        server.run()
