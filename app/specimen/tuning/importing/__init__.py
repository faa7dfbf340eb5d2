"""Makes a template from annotated samples."""

from specimen.tuning.importing.importer import import_template

__all__ = ["import_template"]
