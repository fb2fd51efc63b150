"""Size limits of a table. Readers check each one before they allocate the memory for it."""

from irisbench.errors import InputError

MAX_FILE_MB = 4_000  # delimited text, Stata, SPSS, SAS, and any decompressed data
MAX_PARSED_MB = 250  # workbooks, JSON, ARFF and LIBSVM, which are held in memory while parsed
MAX_COMPRESSION_RATIO = 200  # applies above MAX_PARSED_MB
MAX_COLUMNS = 100_000
MAX_CELLS = 500_000_000
MAX_SHEET_CELLS = 20_000_000  # the bounding box of a worksheet's values, which is read densely
MAX_CATEGORIES = 20_000
MAX_CLASSES = 1_000


def check_size(origin: str, byte_count: int, max_megabytes: int) -> None:
    if byte_count > max_megabytes * 10**6:
        raise InputError(
            f"{origin} holds more than {max_megabytes:,} MB, which is the limit for its format. "
            "Save it as Parquet, or use a sample of its rows.",
            key="path",
        )


def check_expansion(origin: str, byte_count: int, compressed_byte_count: int) -> None:
    """Check the `byte_count` decompressed so far against the size and ratio limits."""
    if byte_count > max(MAX_PARSED_MB * 10**6, MAX_COMPRESSION_RATIO * compressed_byte_count):
        raise InputError(
            f"{origin} expands from {compressed_byte_count:,} bytes to more than "
            f"{byte_count // 10**6:,} MB. Above {MAX_PARSED_MB:,} MB, the limit is "
            f"{MAX_COMPRESSION_RATIO} times the file's size. Save it as uncompressed CSV, or use a "
            "sample of its rows.",
            key="path",
        )
    check_size(origin, byte_count, MAX_FILE_MB)


def check_shape(origin: str, row_count: int, column_count: int) -> None:
    if column_count > MAX_COLUMNS:
        raise InputError(
            f"{origin} has {column_count:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Save it with fewer, and with one example in each row.",
            key="path",
        )
    if row_count * column_count > MAX_CELLS:
        raise InputError(
            f"{origin} has at least {row_count:,} rows of {column_count:,} columns, and the "
            f"limit is {MAX_CELLS:,} cells. Use a sample of its rows, or fewer columns.",
            key="path",
        )
