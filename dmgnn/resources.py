"""Where `workflow/`, `schemas/` and `config/` are: inside a wheel, or at the top of a checkout."""

from pathlib import Path

PACKAGE = Path(__file__).parent
ROOT = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parent
TABLE_SCHEMAS = ROOT / "schemas" / "tables"
