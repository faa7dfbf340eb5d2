"""HTTP clients that keep what is meant for this machine on it."""

import ipaddress
import socket
from contextlib import suppress
from typing import Any

import httpx


def is_loopback(url: str | httpx.URL) -> bool:
    """Whether the URL names this machine, in any spelling that needs no look-up."""
    try:
        host = httpx.URL(url).host.rstrip(".")
    except httpx.InvalidURL:  # for the request to report
        return False
    with suppress(OSError):  # short forms, such as 127.1
        host = socket.inet_ntoa(socket.inet_aton(host))
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host.rpartition(".")[2] == "localhost"
    address = getattr(address, "ipv4_mapped", None) or address
    return address.is_loopback or address.is_unspecified


def http_client(url: str | httpx.URL, **options: Any) -> httpx.Client:
    """A client for this URL's host. httpx alone would send even 127.0.0.1's requests to HTTP_PROXY."""
    if "verify" not in options:
        options["verify"] = httpx.create_ssl_context()  # SSL_CERT_FILE holds with or without a proxy
    return httpx.Client(trust_env=not is_loopback(url), **options)
