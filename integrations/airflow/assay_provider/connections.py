"""Turns Airflow's connections into Assay's URLs. Each type's fields mean what they mean to its own provider."""

import re
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

from airflow.exceptions import AirflowFailException
from airflow.sdk import Connection

Extra = dict[str, Any]
# A URL's scheme, the parts of its path, and its options.
Target = tuple[str, list[str | None], Extra]

# The other extras are the hook's own, or libpq's that Assay's driver would send to the server as settings.
POSTGRES_OPTIONS = re.compile("ssl(mode|rootcert|cert|key|password)|options|connect_timeout|target_session_attrs|application_name")
CLICKHOUSE_NATIVE_PORTS = (9000, 9440)


def variable_name(name: str) -> str:
    """Return the environment variable in which Assay looks a connection up."""
    return "ASSAY_CONN_" + re.sub("[^A-Z0-9_]", "_", name.upper())


def url_of(connection: Connection) -> str:
    """Return the URL, secrets included."""
    extra, host = connection.extra_dejson, connection.host or ""
    targets = {"postgres": _postgres, "postgresql": _postgres, "clickhouse": _clickhouse, "trino": _trino}
    if connection.conn_type not in targets:
        raise _unusable(connection, f"its type is {connection.conn_type}, and not postgres, clickhouse or trino")
    scheme, path, options = targets[connection.conn_type](connection, extra)
    if "://" in host:
        raise _unusable(connection, "its host has a scheme; give the name alone")
    if host.startswith("/"):  # the folder of a Unix socket
        host, options = "", {"host": host, "port": connection.port, **options}
    else:
        host = (f"[{host}]" if host.count(":") > 1 and "[" not in host else host) + (f":{connection.port}" if connection.port else "")
    user = quote(connection.login or "", safe="") + (":" + quote(connection.password, safe="") if connection.password else "")
    options = {**options, **extra.get("assay", {})}
    query = urlencode({name: str(v).lower() if isinstance(v, bool) else v for name, v in options.items() if v is not None}, quote_via=quote)
    location = "".join("/" + quote(part, safe="") for part in path if part)
    return f"{scheme}://{user and user + '@'}{host}{location}{query and '?' + query}"


def _unusable(connection: Connection, reason: str) -> AirflowFailException:
    return AirflowFailException(f"Assay cannot use the connection {connection.conn_id}: {reason}")


def _flag(value: object) -> bool:
    """Read a boolean, which is a text if the connection was given as a URI."""
    return str(value).lower() in ("true", "1", "yes")


def _postgres(connection: Connection, extra: Extra) -> Target:
    if _flag(extra.get("iam")):
        raise _unusable(connection, "it logs in through IAM")
    return "postgres", [connection.schema], {name: value for name, value in extra.items() if POSTGRES_OPTIONS.fullmatch(name)}


def _clickhouse(connection: Connection, extra: Extra) -> Target:
    secure = _flag(extra.get("secure"))
    options = {"skip_verify": True} if secure and str(extra.get("verify")).lower() == "false" else {}
    if connection.port in CLICKHOUSE_NATIVE_PORTS:
        return "clickhouse", [connection.schema], {"secure": secure or None, **options}
    return "clickhouse+https" if secure else "clickhouse+http", [connection.schema], options


def _trino(connection: Connection, extra: Extra) -> Target:
    options: Extra = {}
    match extra.get("auth"):
        case "jwt":
            options["accessToken"] = Path(extra["jwt__file"]).read_text().strip() if "jwt__file" in extra else extra.get("jwt__token")
        case "certs":
            options = {"SSLClientCertPath": extra.get("certs__client_cert_path"), "SSLClientKeyPath": extra.get("certs__client_key_path")}
        case "kerberos":
            raise _unusable(connection, "it logs in through Kerberos")
    if (verify := str(extra.get("verify", True))).lower() == "false":
        options["SSLVerification"] = "NONE"
    elif verify.lower() != "true":
        options["SSLCertPath"] = verify
    return "trino+https" if extra.get("protocol") == "https" else "trino", [extra.get("catalog", "hive"), connection.schema], options
