"""The migration from format 1, which held all of an estimator's attributes, private ones too."""

from ._schema import Record


def upgrade(record: Record) -> Record:
    """The record of format 2 with the same answers. Estimators within it are already built."""
    output = record.state.get("_sklearn_output_config", {}).get("transform")
    state = {name: item for name, item in record.state.items() if not name.startswith("_")}
    return record._replace(state=state, output=output)
