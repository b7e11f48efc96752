"""Java and the CoreNLP jars, which are fetched once into the user's cache."""

import logging
import os
import re
import shutil
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from filelock import FileLock
from platformdirs import user_cache_path

from faithsum.errors import FaithsumError

CORENLP_VERSION = "4.5.10"
CASELESS_TAGGER = "edu/stanford/nlp/models/pos-tagger/english-caseless-left3words-distsim.tagger"
_ARTIFACT = "edu.stanford.nlp:stanford-corenlp"

_logger = logging.getLogger(__name__)


def get_corenlp_version() -> str:
    """Return the CoreNLP version, without downloading anything.

    Returns:
        The version in the name of the main jar in `CORENLP_HOME` if there is one, and otherwise `CORENLP_VERSION`.
    """
    home = os.environ.get("CORENLP_HOME")
    names = sorted(jar.name for jar in Path(home).glob("*.jar")) if home else []
    matches = (re.fullmatch(r"stanford-corenlp-([\d.]+)\.jar", name) for name in names)
    return next((match[1] for match in matches if match), CORENLP_VERSION)


def find_java() -> str:
    """Find the Java executable, on `PATH` or else in `JAVA_HOME`.

    Returns:
        Its path.

    Raises:
        FaithsumError: If there is none.
    """
    java = shutil.which("java") or shutil.which("java", path=Path(os.environ.get("JAVA_HOME", ""), "bin"))
    if java is None:
        raise FaithsumError(
            "CoreNLP needs Java 11 or later, and none is on PATH or in JAVA_HOME. Install one, for example with "
            "`apt install default-jre-headless` or `conda install -c conda-forge openjdk`."
        )
    return java


def fetch_corenlp_jars(*, caseless: bool) -> list[Path]:
    """Locate the CoreNLP jars, and download them if necessary.

    Args:
        caseless: Whether the jars must include `CASELESS_TAGGER`.

    Returns:
        All jars in `CORENLP_HOME` if it is set, and otherwise the jars in the user's cache.

    Raises:
        FaithsumError: If `CORENLP_HOME` contains no jars or lacks the required tagger, or the download fails.
    """
    if home := os.environ.get("CORENLP_HOME"):
        if not (jars := sorted(Path(home).glob("*.jar"))):
            raise FaithsumError(f"CORENLP_HOME is {home}, which contains no jars. Correct or unset it.")
        if caseless and not any(map(_has_caseless_tagger, jars)):
            raise FaithsumError(
                f"CORENLP_HOME is {home}, whose jars lack the caseless tagger that lower-cased text requires. Add "
                f"stanford-corenlp-{get_corenlp_version()}-models-english.jar to it, or unset it to download the jars."
            )
        return jars
    cache_directory = user_cache_path("faithsum", ensure_exists=True)
    # The manifest is written last, so it also marks the download as complete, and later calls need no network.
    manifest_path = cache_directory / f"corenlp-{CORENLP_VERSION}{'-caseless' * caseless}.txt"
    with FileLock(cache_directory / "corenlp.lock"):
        jars = [Path(line) for line in manifest_path.read_text().splitlines()] if manifest_path.exists() else []
        if not jars or not all(jar.exists() for jar in jars):
            jars = _download_jars(["models", "models-english"] if caseless else ["models"], cache_directory / "jgo")
            manifest_path.write_text("\n".join(map(str, jars)))
    return jars


def _has_caseless_tagger(jar: Path) -> bool:
    try:
        with ZipFile(jar) as archive:
            return CASELESS_TAGGER in archive.namelist()
    except BadZipFile as error:
        raise FaithsumError(f"{jar} in CORENLP_HOME is not a valid jar. Download it again, or delete it.") from error


def _download_jars(classifiers: list[str], cache_directory: Path) -> list[Path]:
    import jgo

    _logger.warning("Fetching CoreNLP %s (once; about %d MB).", CORENLP_VERSION, len(classifiers) * 470)
    coordinates = [
        f"{_ARTIFACT}:{CORENLP_VERSION}",
        *(f"{_ARTIFACT}:jar:{name}:{CORENLP_VERSION}" for name in classifiers),
    ]
    try:
        return list(jgo.build("+".join(coordinates), cache_dir=cache_directory).all_jars)
    except (OSError, RuntimeError) as error:
        raise FaithsumError(
            f"Cannot fetch CoreNLP {CORENLP_VERSION}: {error}. Run `faithsum fetch` on a machine with internet "
            "access, or set CORENLP_HOME to a directory that contains the jars."
        ) from error
