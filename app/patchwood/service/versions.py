"""The numbers of a model's versions, without their cards."""

from sqlalchemy import select

from patchwood.service.context import Context
from patchwood.store.tables import ModelRow, VersionRow


def version_numbers(context: Context, name: str) -> tuple[int, ...]:
    """All that the Open Inference routes read of the catalogue themselves."""
    query = select(VersionRow.number).join(ModelRow).where(ModelRow.name == name).order_by(VersionRow.number)
    with context.store.catalogue.read() as session:
        return tuple(session.scalars(query))
