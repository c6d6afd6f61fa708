"""api."""

import time
from contextlib import suppress

from .options import Common
from .output import print_json, say


def api(*, port: int = 8000, host: str = "127.0.0.1", common: Common = Common()) -> None:
    """Score over HTTP with each project's champion, and show the status page.

    Parameters
    ----------
    port
        Default: 8000. 0 takes a free one.
    host
        The address to listen on. Default: 127.0.0.1. Any other than this machine's own needs CRISPFLOW_API_TOKEN.
    """
    from ..service.champions import Champions
    from ..service.server import serving

    workspace = common.project().folder if common.name else common.workspace
    names = list(Champions(workspace).projects()) or [common.project().name]  # which says that there is none
    with suppress(KeyboardInterrupt), serving(workspace, port, host) as url:
        if common.json:
            print_json({"url": url})
        else:
            say(f"Status:  {url}")
            for name in names:
                say(f"Scores:  POST {url}/projects/{name}/score")
            say(f"Columns: {url}/openapi.json\nPress Ctrl-C to stop.")
        while True:
            time.sleep(3600)
