"""Serve the application until a signal comes."""

import logging
from contextlib import closing

import uvicorn

from patchwood.api.app import create_app
from patchwood.api.observer import Observer
from patchwood.service.context import Context
from patchwood.service.keys import Keys
from patchwood.service.transfer import import_placed_files
from patchwood.settings import Settings

logger = logging.getLogger(__name__)

# Under the ten seconds after which Docker kills.
_SHUTDOWN_SECONDS = 8


def serve(settings: Settings) -> None:
    keys = Keys.required_by(settings)
    with closing(Context.open(settings)) as context:
        if keys:
            keys.full()  # A key that cannot be made or read stops the start, not the first request.
            logger.info("requests need a key; `patchwood key` shows it")
        import_placed_files(context)
        config = uvicorn.Config(
            Observer(create_app(context, is_stopping=lambda: server.should_exit), context.metrics),
            host=settings.host,
            port=settings.port,
            log_config=None,
            access_log=False,
            timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
        )
        server: uvicorn.Server = uvicorn.Server(config)
        server.run()
