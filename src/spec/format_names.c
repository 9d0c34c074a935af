// The names of packages and classes that older jobs give for a format.
#include "spec/spec.h"

static const struct {
    const char *name, *others;
} formats[] = {
#define PACKAGE(name) " org.apache.spark.sql." name " org.apache.spark.sql." name ".DefaultSource"
#define SOURCES "execution.datasources."
#define CLASS(name) " org.apache.spark.sql." SOURCES name
    {"avro", "com.databricks.spark.avro org.apache.spark.sql.avro.AvroFileFormat"},
    {"csv", "com.databricks.spark.csv" CLASS("csv.CSVFileFormat")},
    {"jdbc", PACKAGE("jdbc") PACKAGE(SOURCES "jdbc")},
    {"json", PACKAGE("json") PACKAGE(SOURCES "json") CLASS("json.JsonFileFormat")},
    {"orc", PACKAGE("hive.orc") PACKAGE(SOURCES "orc") CLASS("orc.OrcFileFormat")},
    {"parquet", PACKAGE("parquet") PACKAGE(SOURCES "parquet") CLASS("parquet.ParquetFileFormat")},
    {"text", CLASS("text.TextFileFormat")},
    {"xml", "com.databricks.spark.xml" CLASS("xml") CLASS("xml.XmlFileFormat")},
};

const char *spec_format(const char *given) {
    for (size_t i = 0; given && *given && i < COUNT_OF(formats); i++)
        if (words_include(formats[i].others, str_of(given)))
            return formats[i].name;
    return given;
}
