"""Makes a template from annotated samples."""

from specimen.importer.template import import_template

__all__ = ["import_template"]
