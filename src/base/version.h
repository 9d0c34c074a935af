#pragma once

// The release of Apache Spark whose answers Firesteel gives.
#define SPARK_VERSION "4.1.2"
