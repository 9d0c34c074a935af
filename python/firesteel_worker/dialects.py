"""The four forms in which a function may take and give a column."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import Any

import pandas as pd
import pyarrow as pa
from pyspark.errors import PySparkTypeError, PySparkValueError
from pyspark.sql import types
from pyspark.sql.pandas import types as pandas_types

from firesteel_worker import values
from firesteel_worker.task import Task, failure, wrong_return_type

Reader = Callable[[pa.Array], Any]
Writer = Callable[[Any], pa.Array]


class Dialect(ABC):
    """Readers and writers are made once for a run, and called for each batch or group."""

    def __init__(self, task: Task) -> None:
        self.task = task
        self.safe = task.flag("execution.pandas.convertToArrowArraySafely")
        self.as_bytes = task.flag("execution.pyspark.binaryAsBytes")
        self.int_to_decimal = task.flag("execution.pythonUDF.pandas.intToDecimalCoercionEnabled")
        self.by_name = task.flag("legacy.execution.pandas.groupedMap.assignColumnsByName")

    @abstractmethod
    def reader(self, declared: types.DataType) -> Reader: ...

    @abstractmethod
    def writer(self, declared: types.DataType) -> Writer: ...


class Plain(Dialect):
    """Lists of values, as Spark pickles them."""

    def reader(self, declared: types.DataType) -> Reader:
        return lambda array: values.to_values(array, declared, self.as_bytes)

    def writer(self, declared: types.DataType) -> Writer:
        return lambda results: values.from_values(results, declared)


class Coerced(Dialect):
    """Lists of values for `useArrow=True`, where a result is cast to its type or refused."""

    def reader(self, declared: types.DataType) -> Reader:
        from pyspark.sql.conversion import ArrowTableToRowsConversion

        if isinstance(declared, types.IntegralType | types.DoubleType | types.StringType):
            return Plain(self.task).reader(declared)
        convert: Any = ArrowTableToRowsConversion._create_converter(
            declared, none_on_identity=False, binary_as_bytes=self.as_bytes
        )
        return lambda array: list(map(convert, array.to_pylist()))

    def writer(self, declared: types.DataType) -> Writer:
        from pyspark.sql.conversion import LocalDataToArrowConversion

        target = self.task.arrow_type(declared)
        convert = LocalDataToArrowConversion._create_converter(
            declared, none_on_identity=True, int_to_decimal_coercion_enabled=self.int_to_decimal
        )

        def write(results: list[Any]) -> pa.Array:
            results = list(map(convert, results)) if convert else results
            try:
                return pa.array(results, target)
            except pa.ArrowInvalid:
                return pa.array(results).cast(target, safe=self.safe)

        return write


class Arrow(Dialect):
    def reader(self, declared: types.DataType) -> Reader:
        return lambda array: array

    def writer(self, declared: types.DataType) -> Writer:
        target = self.task.arrow_type(declared)

        def write(result: Any) -> pa.Array:
            if not isinstance(result, pa.Array):
                raise wrong_return_type("pyarrow.Array", type(result).__name__)
            return result if result.type == target else result.cast(target)

        return write


def check_names(expected: Sequence[str], actual: Sequence[Any]) -> None:
    missing = ", ".join(sorted(set(expected) - set(actual)))
    extra = ", ".join(sorted(map(str, set(actual) - set(expected))))
    if missing or extra:
        raise failure(
            "RESULT_COLUMN_NAMES_MISMATCH",
            missing=missing and f" Missing: {missing}.",
            extra=extra and f" Unexpected: {extra}.",
        )


def is_plain_number(declared: types.DataType) -> bool:
    return isinstance(declared, types.IntegralType | types.FloatType | types.DoubleType)


class Pandas(Dialect):
    """A Series, or a DataFrame for a struct."""

    def series_reader(self, declared: types.DataType) -> Reader:
        convert = pandas_types._create_converter_to_pandas(
            declared, nullable=True, timezone=self.task.time_zone, struct_in_pandas="dict"
        )
        is_number = is_plain_number(declared)

        def read(array: pa.Array) -> Any:
            if is_number and array.null_count == 0:
                return pd.Series(array.to_numpy(zero_copy_only=False, writable=True), copy=False)
            return convert(array.to_pandas(date_as_object=True, coerce_temporal_nanoseconds=True))

        return read

    def reader(self, declared: types.DataType) -> Reader:
        if not isinstance(declared, types.StructType):
            return self.series_reader(declared)
        readers = [self.series_reader(field.dataType) for field in declared]
        names = pd.Index(declared.names)

        def read(structs: pa.StructArray) -> Any:
            columns = [read(array) for read, array in zip(readers, structs.flatten(), strict=True)]
            frame = pd.DataFrame(dict(enumerate(columns)), pd.RangeIndex(len(structs)), copy=False)
            frame.columns = names
            return frame

        return read

    def to_array(self, series: Any, target: pa.DataType) -> pa.Array:
        mask = None if hasattr(series.array, "__arrow_array__") else series.isnull()
        what = f"column '{series.name}' with type '{series.dtype}' to Arrow type '{target}'"
        try:
            try:
                return pa.Array.from_pandas(series, mask, target, safe=self.safe)
            except pa.ArrowInvalid:
                return pa.Array.from_pandas(series, mask).cast(target, safe=self.safe)
        except TypeError as error:
            raise PySparkTypeError(f"Cannot convert the output value of the {what}.") from error
        except ValueError as error:
            advice = " An unsafe conversion needs convertToArrowArraySafely to be false."
            message = f"Failed to convert the value of the {what}.{advice if self.safe else ''}"
            raise PySparkValueError(message) from error

    def series_writer(self, declared: types.DataType) -> Writer:
        target = self.task.arrow_type(declared)
        convert = pandas_types._create_converter_from_pandas(
            declared, timezone=self.task.time_zone, error_on_duplicated_field_names=False
        )
        own_dtype = target.to_pandas_dtype() if is_plain_number(declared) else None
        takes_integers = self.int_to_decimal and isinstance(declared, types.DecimalType)

        def write(series: Any) -> pa.Array:
            if not isinstance(series, pd.Series):
                raise wrong_return_type("pandas.Series", type(series).__name__)
            if own_dtype is not None and series.dtype == own_dtype:
                return pa.array(series.to_numpy(), target, from_pandas=True)
            if isinstance(series.dtype, pd.CategoricalDtype):
                series = series.astype(series.dtype.categories.dtype)
            if takes_integers and series.dtype.kind in "iu":
                series = series.astype(object).map(Decimal, na_action="ignore")
            array = self.to_array(convert(series), target)
            return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array

        return write

    def columns_writer(
        self, declared: types.StructType, spare_columns: bool
    ) -> Callable[[Any], list[pa.Array]]:
        """Columns are matched by name, unless none of their labels is a string."""
        writers = [self.series_writer(field.dataType) for field in declared]

        def write(frame: Any) -> list[pa.Array]:
            if not isinstance(frame, pd.DataFrame):
                raise wrong_return_type("pandas.DataFrame", type(frame).__name__)
            labels = list(frame.columns)
            if not labels and frame.empty:
                return [pa.array([], self.task.arrow_type(f.dataType)) for f in declared]
            if self.by_name and any(isinstance(label, str) for label in labels):
                check_names(
                    declared.names,
                    [*set(labels) & set(declared.names)] if spare_columns else labels,
                )
                columns = [frame[name] for name in declared.names]
            elif len(labels) == len(writers) or (spare_columns and len(labels) > len(writers)):
                columns = [frame.iloc[:, i] for i in range(len(writers))]
            else:
                raise failure(
                    "RESULT_COLUMN_SCHEMA_MISMATCH", expected=len(writers), actual=len(labels)
                )
            return [write(column) for write, column in zip(writers, columns, strict=True)]

        return write

    def writer(self, declared: types.DataType) -> Writer:
        if not isinstance(declared, types.StructType):
            return self.series_writer(declared)
        write = self.columns_writer(declared, spare_columns=True)
        return lambda frame: pa.StructArray.from_arrays(write(frame), declared.names)
