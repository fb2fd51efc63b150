"""OpenML datasets: scikit-learn downloads and caches the ARFF file, and `read_table` reads it."""

from collections.abc import Mapping
from http.client import HTTPException
from pathlib import Path
from typing import Any
from urllib.parse import urlparse

lazy from sklearn.datasets import fetch_openml, get_data_home

from irisbench.data.readers import read_table
from irisbench.data.table import Table
from irisbench.errors import InputError
from irisbench.suite.source import Source


def read_openml(id_or_name: str, keys: Mapping[str, Any]) -> tuple[Table, Source, str]:
    """Return the table, the source completed from `keys`, and the id, version and checksum."""
    query = {"data_id": int(id_or_name)} if id_or_name.isdecimal() else {"name": id_or_name}
    try:
        bunch = fetch_openml(**query)
    except (OSError, HTTPException, ValueError) as error:
        raise InputError(
            f"OpenML's dataset '{id_or_name}' cannot be fetched: {str(error).rstrip('.')}. Check "
            "its id or name and the connection, or download its file and give that as `path`.",
            key="openml",
        ) from None
    details, targets = bunch.details, bunch.target_names
    cache_directory = Path(get_data_home(), "openml", "openml.org")
    path = cache_directory / f"{urlparse(details['url']).path.lstrip('/')}.gz"
    defaults = {"name": details["name"], "target": targets[0] if len(targets) == 1 else None}
    source = Source(**defaults | dict(keys))
    table = read_table(source.model_copy(update={"path": path}))
    features, targets = (
        {column.name for name in names if (column := table.find_column(name))}
        for names in (bunch.feature_names, targets)
    )
    for name in [] if source.columns else table.columns.keys() - features:
        if name not in targets:
            table.update_column(name, exclusion="marked by OpenML as an id or as ignored")
        elif len(targets) > 1:
            table.update_column(name, exclusion="marked by OpenML as a target")
    origin = f"OpenML {details['id']}, version {details['version']}, MD5 {details['md5_checksum']}"
    return table, source, origin
