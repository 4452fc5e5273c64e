"""What a Space needs in order to reach PostgreSQL. Its URL is never quoted, nor written down."""

import ipaddress

from cirplant_core.storage.database.address import connection_settings

DRIVER = "psycopg[binary]>=3.2"  # As the extra cirplant[postgres] has it.
_OPEN_PORTS = {"80", "443", "8080"}


def _is_local(host: str) -> bool:
    try:
        return not ipaddress.ip_address(host).is_global
    except ValueError:
        return host in ("", "localhost") or host.startswith("/")  # The last is a socket's folder.


def unreachable_warning(url: str) -> str | None:
    settings = connection_settings(url)
    hosts, ports = (str(settings.get(name, "")).split(",") for name in ("host", "port"))
    if all(map(_is_local, hosts)):
        cause = "names this machine or a private network, which a Space cannot reach"
    elif _OPEN_PORTS.isdisjoint(ports):
        cause = "names none of the ports that the Hub lets a Space reach: 80, 443 and 8080"
    else:
        return None
    return (
        f"CIRPLANT_DATABASE_URL {cause}. The Space will not start without its database. Give an "
        "address that it can reach, or unset the variable and use --store."
    )
