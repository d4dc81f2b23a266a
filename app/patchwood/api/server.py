"""Serve the application until a signal comes."""

import logging
from contextlib import closing

import uvicorn

from patchwood.api.app import create_app
from patchwood.service.context import Context
from patchwood.service.keys import Keys
from patchwood.service.transfer import import_placed_files
from patchwood.settings import Settings
from patchwood.store.collector import collect

logger = logging.getLogger(__name__)

# Under the ten seconds after which Docker kills.
_SHUTDOWN_SECONDS = 8


def serve(settings: Settings) -> None:
    logging.getLogger("uvicorn.access").addFilter(_drop_query)
    with closing(Context.open(settings)) as context:
        if keys := Keys.required_by(settings):
            keys.full()  # A key that cannot be made or read stops the start, not the first request.
            logger.info("requests need a key; `patchwood key` shows it")
        import_placed_files(context)
        collect(context.store)  # A crash may have come between a deletion and its freeing.
        config = uvicorn.Config(
            create_app(context, is_stopping=lambda: server.should_exit),
            host=settings.host,
            port=settings.port,
            log_config=None,
            timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
        )
        server: uvicorn.Server = uvicorn.Server(config)
        server.run()


def _drop_query(record: logging.LogRecord) -> bool:
    """A client may put its key there by mistake."""
    if isinstance(record.args, tuple):
        record.args = tuple(value.partition("?")[0] if isinstance(value, str) else value for value in record.args)
    return True
