"""What the client and the server agree on."""

DEFAULT_NAME = "ra_capnet"
MAX_REQUEST_BYTES = 64 * 2**20
