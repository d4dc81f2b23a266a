from contextlib import closing
from http.client import HTTPConnection


def begin_upload(client, length, **headers):
    """A connection on which a request's head has been sent, and none of its body."""
    connection = HTTPConnection(client.base_url.host, client.base_url.port, timeout=20)
    connection.request("POST", "/v1/datasets/begun/images", headers={"Content-Length": str(length), **headers})
    return closing(connection)
