"""Where `workflow/`, `schemas/` and `config/` are: inside a wheel, or at the top of a checkout."""

from pathlib import Path

PACKAGE = Path(__file__).parent
ROOT = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parent
SNAKEFILE = ROOT / "workflow" / "Snakefile"
DEFAULT_CONFIG = ROOT / "config" / "config.yaml"
TABLE_SCHEMAS = ROOT / "schemas" / "tables"
