"""Where a root's ML Metadata is: SQLite in the root, or a MySQL-compatible server."""

import os
from urllib.parse import unquote, urlsplit

from ml_metadata import errors
from ml_metadata.metadata_store import MetadataStore
from ml_metadata.proto.metadata_store_pb2 import ConnectionConfig

from ra_capnet_keras.data.files import open_output
from ra_capnet_keras.errors import InputError
from tfx_pipeline.root import Root

PASSWORD_VARIABLE = "RA_CAPNET_METADATA_PASSWORD"
_SQLITE, _URL = "metadata.sqlite", "metadata.url"


def use_server(root: Root, url: str) -> None:
    """The root remembers it. Artifacts are named by the store's ids, so it cannot have two."""
    connection = mysql_connection(url)
    if (root.path / _SQLITE).exists() or _url_of(root) not in (None, url):
        raise InputError(
            f"{root.path} keeps its metadata in {_url_of(root) or _SQLITE}; for another store, "
            f"copy serving/ to a new root, and if the server has only moved, edit {_URL}"
        )
    if not _url_of(root):
        if _open(connection).get_contexts_by_type("pipeline"):
            raise InputError(f"{url} holds another root's runs; name a database of its own")
        with open_output(root.path / _URL) as file:
            file.write(f"{url}\n".encode())


def connection_of(root: Root) -> ConnectionConfig:
    if url := _url_of(root):
        return mysql_connection(url)
    return ConnectionConfig(sqlite={"filename_uri": str(root.path / _SQLITE)})


def open_store(root: Root) -> MetadataStore:
    """Before a root's first run, an empty one in memory: looking must not choose its store."""
    is_chosen = _url_of(root) or (root.path / _SQLITE).exists()
    return _open(connection_of(root) if is_chosen else ConnectionConfig(fake_database={}))


def _url_of(root: Root) -> str | None:
    file = root.path / _URL
    return file.read_text(encoding="utf-8").strip() if file.exists() else None


def mysql_connection(url: str) -> ConnectionConfig:
    # No message repeats the URL, which may hold a password.
    usage = InputError("the metadata store must be given as mysql://USER@HOST[:PORT]/DATABASE")
    try:
        parts = urlsplit(url)
        port, database = parts.port or 3306, parts.path.removeprefix("/")
    except ValueError:
        raise usage from None
    if parts.password:
        raise InputError(f"give the metadata store's password in {PASSWORD_VARIABLE}, not its URL")
    is_whole = parts.hostname and parts.username and database.isidentifier()
    if parts.scheme != "mysql" or not is_whole or parts.query or parts.fragment:
        raise usage
    return ConnectionConfig(
        mysql={
            "host": parts.hostname,
            "port": port,
            "database": database,
            "user": unquote(parts.username or ""),
            "password": os.environ.get(PASSWORD_VARIABLE, ""),
        }
    )


def _open(connection: ConnectionConfig) -> MetadataStore:
    try:
        return MetadataStore(connection)
    except (RuntimeError, errors.StatusError) as error:
        cause, server = str(error), connection.mysql
        # ML Metadata keeps to itself why a server would not have it.
        if "mysql_real_connect" in cause:
            cause = (
                f"{server.host}:{server.port} is not there, or does not take {server.user} with "
                f"the password in {PASSWORD_VARIABLE}"
            )
        raise ConnectionError(f"cannot open the metadata store: {cause}") from error
