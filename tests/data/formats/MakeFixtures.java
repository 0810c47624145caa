import java.io.File;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.time.Instant;
import java.util.*;
import org.apache.avro.Schema;
import org.apache.avro.file.*;
import org.apache.avro.generic.*;
import org.apache.avro.io.DecoderFactory;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.*;
import org.apache.hadoop.hbase.KeyValue;
import org.apache.hadoop.hbase.io.compress.Compression;
import org.apache.hadoop.hbase.io.hfile.*;
import org.apache.hudi.common.model.DeleteRecord;
import org.apache.hudi.common.table.log.block.HoodieDeleteBlock;
import org.apache.hudi.common.util.OrderingValues;
import org.apache.hudi.common.util.collection.Pair;

/** Writes the files of this folder with the real libraries. See README.md. */
public class MakeFixtures {
  static final String SCHEMA = """
      {"type": "record", "name": "r", "fields": [
        {"name": "flag", "type": "boolean"},
        {"name": "small", "type": ["int", "null"]},
        {"name": "either", "type": ["int", "string"]},
        {"name": "big", "type": ["null", "long"]},
        {"name": "suit", "type": {"type": "enum", "name": "e", "symbols": ["red", "black"]}},
        {"name": "price", "type": {"type": "bytes", "logicalType": "decimal", "precision": 5, "scale": 2}},
        {"name": "tags", "type": {"type": "map", "values": ["null", {"type": "array", "items": "string"}]}},
        {"name": "point", "type": ["null", {"type": "record", "name": "p", "fields": [
          {"name": "x", "type": "float"}, {"name": "y", "type": ["double", "null"]}]}]}]}""";
  static final String[] ROWS = {"""
      {"flag": true, "small": {"int": -2147483648}, "either": {"string": "s"}, "big": null, "suit": "black",
       "price": "\\u00ff\\u007f", "tags": {"a": {"array": ["x", "\\u00e9"]}}, "point": null}""", """
      {"flag": false, "small": null, "either": {"int": 1}, "big": {"long": 9223372036854775807}, "suit": "red",
       "price": "\\u0000\\u0080", "tags": {"b": null}, "point": {"p": {"x": 1.5, "y": {"double": -0.25}}}}"""};

  static void avro(String codec) throws Exception {
    Schema schema = new Schema.Parser().parse(SCHEMA);
    try (var out = new DataFileWriter<>(new GenericDatumWriter<>(schema))) {
      out.setCodec(CodecFactory.fromString(codec)).create(schema, new File(codec + ".avro"));
      for (int i = 0; i < 600; i++) {
        out.append(new GenericDatumReader<>(schema).read(null, DecoderFactory.get().jsonDecoder(schema, ROWS[i % 2])));
        if (i == 1) out.sync();
      }
    }
  }

  static void hfile(String name, Compression.Algorithm codec, int cells) throws Exception {
    Configuration conf = new Configuration();
    conf.setInt("hfile.index.block.max.size", 256);
    conf.setInt("hfile.index.block.min.entries", 4);
    HFileContext context = new HFileContextBuilder().withBlockSize(256).withCompression(codec).build();
    try (HFile.Writer out = HFile.getWriterFactoryNoCache(conf).withFileContext(context)
        .withPath(FileSystem.getLocal(conf).getRaw(), new Path(name)).create()) {
      for (int i = 0; i < cells; i++) {
        out.append(new KeyValue(String.format("key-%05d", i * 10).getBytes(), null, null, ("value-" + i).getBytes()));
      }
    }
  }

  static void deletes() throws Exception {
    Comparable<?>[] values = {0, true, 7, 8L, 1.5f, 2.5, ByteBuffer.wrap("b".getBytes()), "s",
        java.sql.Date.valueOf("1970-01-10"), new BigDecimal("-12.50"), java.sql.Timestamp.from(Instant.ofEpochMilli(3)),
        OrderingValues.create(new Comparable<?>[] {9L, java.time.LocalDate.ofEpochDay(4)})};
    List<Pair<DeleteRecord, Long>> records = new ArrayList<>();
    for (int i = 0; i < values.length; i++) records.add(Pair.of(DeleteRecord.create("k" + i, "p", values[i]), -1L));
    Files.write(new File("delete_block.bin").toPath(),
        new HoodieDeleteBlock(records, new HashMap<>()).getContentBytes(null).toByteArray());
  }

  public static void main(String[] arguments) throws Exception {
    for (String codec : List.of("deflate", "snappy", "zstandard")) avro(codec);
    hfile("multi_level.hfile", Compression.Algorithm.GZ, 1000);
    hfile("plain.hfile", Compression.Algorithm.NONE, 30);
    deletes();
  }
}
