"""Parquet files."""

from pathlib import Path

import pandas as pd
import pyarrow as pa

from bayeslaw.errors import InputError
from bayeslaw.reading import limits
from bayeslaw.reading.raw import Raw, text_table


def read_parquet(path: Path) -> Raw:
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            about = file.metadata
            limits.check_shape(path, about.num_rows, about.num_columns)
            size = sum(about.row_group(group).total_byte_size for group in range(about.num_row_groups))
            limits.check(f"{path}, unpacked", size, "bytes")
            # Without pandas' metadata an index is a column like the others.
            table = file.read().replace_schema_metadata()
        frame = table.to_pandas(strings_to_categorical=True, integer_object_nulls=True)
        frame.index = pd.RangeIndex(1, len(frame) + 1)
        return Raw(text_table(frame.filter(regex="^(?!__index_level_)"), path), str(path), path)
    except (pa.ArrowException, OSError, UnicodeError) as error:
        cause = " ".join(str(error).split())
        raise InputError(f"{path}: is not Parquet, or is damaged or cut off ({cause})") from None
