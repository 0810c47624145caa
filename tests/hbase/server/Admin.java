import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import org.apache.hadoop.hbase.*;
import org.apache.hadoop.hbase.client.*;
import org.apache.hadoop.hbase.util.Bytes;

/** HBase's own client, for tests: runs one tab-separated command a line, and ends each answer with a line of ".". */
public class Admin {
  public static void main(String[] arguments) throws Exception {
    var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    try (Connection connection = ConnectionFactory.createConnection(HBaseConfiguration.create())) {
      for (String line; (line = input.readLine()) != null; System.out.println(".")) run(connection, line.split("\t"));
    }
  }

  static void run(Connection connection, String[] words) throws Exception {
    var admin = connection.getAdmin();
    var table = TableName.valueOf(words[1]);
    switch (words[0]) {
      case "create" -> {
        var family = ColumnFamilyDescriptorBuilder.of(words[2]);
        var description = TableDescriptorBuilder.newBuilder(table).setColumnFamily(family).build();
        var splits = Bytes.toByteArrays(Arrays.copyOfRange(words, 3, words.length));
        admin.createTable(description, splits);
      }
      case "clear" -> {
        var rows = connection.getTable(table);
        for (Result row : rows.getScanner(new Scan())) rows.delete(new Delete(row.getRow()));
      }
      case "delete" -> connection.getTable(table).delete(new Delete(Bytes.toBytes(words[2])));
      case "dump" -> {
        for (Result row : connection.getTable(table).getScanner(new Scan())) {
          var text = new StringBuilder("key=" + Bytes.toString(row.getRow()));
          for (Cell cell : row.rawCells()) {
            text.append("\t" + Bytes.toString(CellUtil.cloneQualifier(cell)) + "=" + Bytes.toString(CellUtil.cloneValue(cell)));
          }
          System.out.println(text);
        }
      }
      case "split" -> {
        int before = admin.getRegions(table).size();
        admin.flush(table);
        admin.split(table, Bytes.toBytes(words[2]));
        while (admin.getRegions(table).size() <= before) Thread.sleep(50);
      }
      case "regions" -> System.out.println(admin.getRegions(table).size());
      case "unassign" -> admin.unassign(admin.getRegions(table).get(0).getRegionName());
      case "assign" -> admin.assign(admin.getRegions(table).get(0).getRegionName());
      default -> throw new IllegalArgumentException(words[0]);
    }
  }
}
