"""Bytes to text, in whichever encoding and line endings a file was saved."""

import codecs
import re

from charset_normalizer import from_bytes

from memopro.memory.readers import limits
from memopro.memory.readers.faults import Fault

BOMS = (  # UTF-32's begins with UTF-16's, so it goes first
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
DOCUMENTS = (b"%PDF-", b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"{\\rtf", b"\x89PNG", b"\xff\xd8\xff", b"\x1f\x8b")
SAMPLE = 65_536
CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a\x1c-\x1f]")
STRAY_BYTE = re.compile("[\udc80-\udcff]")
NOT_TEXT = "this is not a text file. Save or export it as text, CSV, Markdown or JSON."


def check_size(size: int) -> None:
    if size > limits.MAX_FILE_BYTES:
        raise Fault(None, f"it is larger than {limits.MAX_FILE_BYTES // 2**20} MB. Split it into smaller files.")


def decode(data: bytes) -> str:
    """The text, with "\\n" ending each line."""
    check_size(len(data))
    if data.startswith(DOCUMENTS):
        raise Fault(None, NOT_TEXT)
    text = _decode_wide(data) or _decode_narrow(data.removeprefix(codecs.BOM_UTF8))
    text = text.replace("\ufeff", "").replace("\u00a0", " ").replace("\u202f", " ").rstrip("\x00\x1a")
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")


def _refuse_binary(text: str) -> None:
    """Random bytes are a tenth control characters. Text has the odd stray one."""
    if len(CONTROL.findall(text)) > max(2, len(text) // 25):
        raise Fault(None, NOT_TEXT)


def _decode_wide(data: bytes) -> str | None:
    encoding = next((name for bom, name in BOMS if data.startswith(bom)), None) or _unmarked_utf16(data[:SAMPLE])
    if encoding is None:
        return None
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError:
        raise Fault(None, "this is damaged UTF-16, or not text. Save it again as UTF-8.") from None
    _refuse_binary(text[:SAMPLE])
    return text or "\n"


def _unmarked_utf16(sample: bytes) -> str | None:
    """Spaces, digits and Latin letters leave a zero in every other byte."""
    even, odd = sample[::2].count(0), sample[1::2].count(0)
    if max(even, odd) < max(2, len(sample) // 8) or min(even, odd) * 8 > max(even, odd):
        return None
    return "utf-16-be" if even > odd else "utf-16-le"


def _decode_narrow(data: bytes) -> str:
    _refuse_binary(data[:SAMPLE].decode("latin-1"))
    try:
        return data.decode()
    except UnicodeDecodeError:
        text = data.decode(errors="surrogateescape")
    if _is_western(text):
        # Byte by byte, as a UTF-8 file may have had a line added by an older program.
        return STRAY_BYTE.sub(lambda byte: bytes([ord(byte[0]) - 0xDC00]).decode("cp1252", "replace"), text)
    if (guess := from_bytes(data).best()) is None:
        raise Fault(None, "its encoding is unknown. Save it as UTF-8.")
    return str(guess)


def _is_western(text: str) -> bool:
    """Accents come one or two at a time, other scripts in runs. Detectors guess badly at a few accents."""
    runs = [len(run) for run in re.findall(r"[^\x00-\x7f]+", text) if STRAY_BYTE.search(run)]
    return sum(run for run in runs if run > 2) <= sum(runs) / 2
