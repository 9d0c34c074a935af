// What the JVM client must be able to do. The arguments are the server and a folder.
import static org.apache.spark.sql.functions.*;

import java.util.List;
import java.util.Map;
import org.apache.spark.sql.*;
import org.apache.spark.sql.expressions.Window;
import org.apache.spark.sql.types.StructType;

public class Smoke {
    static void expect(Object expected, Object actual) {
        if (!expected.equals(actual))
            throw new AssertionError("expected " + expected + ", but got " + actual);
    }

    static String rows(Dataset<?> frame) {
        return frame.collectAsList().stream().map(Object::toString).sorted().toList().toString();
    }

    public static void main(String[] arguments) throws Exception {
        SparkSession spark = SparkSession.builder().remote(arguments[0]).getOrCreate();
        Dataset<Row> sales = spark.createDataFrame(
            List.of(RowFactory.create(1, "tea", 1.5), RowFactory.create(2, "tea", null),
                    RowFactory.create(3, "jam", 4.0)),
            StructType.fromDDL("id int, item string, price double"));

        expect("[[jam,4.0,1], [tea,1.5,2]]",
               rows(sales.groupBy("item").agg(sum("price"), count("*"))));
        expect("[[1], [1], [2]]",
               rows(sales.select(row_number().over(Window.partitionBy("item").orderBy("id")))));
        Dataset<Long> numbers = spark.range(3);
        expect("[[1], [2]]", rows(sales.join(numbers, sales.col("id").equalTo(numbers.col("id")))
                                      .select(numbers.col("id"))));
        expect("[[3]]", rows(sales.na().fill(0).filter(col("price").notEqual(0))
                                 .where(not(col("item").isin("tea"))).select("id")));
        expect("[[2,b]]", rows(spark.range(1).select(size(lit(new int[] {1, 2})),
                                                     element_at(lit(new String[] {"a", "b"}), 2))));
        expect(List.of("jam", "tea"),
               sales.select("item").distinct().sort("item").as(Encoders.STRING()).collectAsList());
        expect(3L, sales.joinWith(numbers, sales.col("id").$greater(numbers.col("id")))
                       .filter("_1.id = 3").count());
        sales.show();

        sales.cache().createOrReplaceTempView("sales");
        expect(true, spark.catalog().isCached("sales"));
        expect("TEMPORARY", spark.catalog().listTables("default", "sales").first().tableType());
        expect(3L, spark.catalog().listColumns("sales").count());
        expect("default", spark.catalog().currentDatabase());
        expect("[[3]]", rows(spark.sql("SELECT id FROM sales WHERE item = :item",
                                       Map.<String, Object>of("item", "jam"))));

        Observation observation = new Observation("totals");
        sales.observe(observation, max("id").as("last")).write().parquet(arguments[1] + "/jvm");
        expect(3, observation.getAsJava().get("last"));
        expect(3L, spark.read().parquet(arguments[1] + "/jvm").localCheckpoint().count());
        expect("[[1,null], [2,x]]", rows(spark.read().json(spark.createDataset(
            List.of("{\"a\": 1}", "{\"a\": 2,\n \"b\": \"x\"}"), Encoders.STRING()))));
        expect("[[1,x]]", rows(spark.read().option("header", true).csv(
            spark.createDataset(List.of("a,b", "1,x"), Encoders.STRING()))));

        try {
            sales.select("nothing").collect();
            throw new AssertionError("an unknown column was accepted");
        } catch (Exception error) {
            expect(true, ((AnalysisException) error).getMessage().contains("UNRESOLVED_COLUMN"));
        }
        spark.stop();
    }
}
