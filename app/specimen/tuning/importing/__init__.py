"""Makes a template from annotated samples, and brings samples into a template's frame."""

from specimen.tuning.importing.importer import import_template
from specimen.tuning.importing.matching import Aligned, align_sample

__all__ = ["Aligned", "align_sample", "import_template"]
