"""Write the digest of the code that each stage script uses."""

from pathlib import Path

from faithsum.errors import report_user_errors
from faithsum.workspace.layout import SOURCE_DIGESTS
from faithsum.workspace.source_digest import write_source_digests

if __name__ == "__main__":
    # This runs after every edit and reads no parameters, so it avoids the imports of `run_stage`.
    with report_user_errors():
        write_source_digests(Path(__file__).parent, SOURCE_DIGESTS)
