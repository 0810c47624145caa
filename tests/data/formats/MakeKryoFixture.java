import java.io.*;
import java.math.BigDecimal;
import java.sql.Timestamp;
import java.time.LocalDate;
import org.apache.hudi.common.model.DeleteRecord;
import org.apache.hudi.common.util.SerializationUtils;

/** Writes the content of a delete block as Hudi 0.12 does. */
public class MakeKryoFixture {
  public static void main(String[] arguments) throws Exception {
    Comparable<?>[] values = {
      0, true, 7, 8L, 1.5f, 2.5, new org.apache.avro.util.Utf8("b"), "s", LocalDate.ofEpochDay(9),
      new BigDecimal("-12.50"), new Timestamp(3), Long.MIN_VALUE
    };
    DeleteRecord[] deletes = new DeleteRecord[values.length];
    for (int i = 0; i < values.length; i++) {
      deletes[i] = DeleteRecord.create(i < 11 ? "k" + i : "\u00e9\ud83d\ude00", "p", values[i]);
    }
    byte[] list = SerializationUtils.serialize(deletes);
    try (DataOutputStream out = new DataOutputStream(new FileOutputStream("kryo_delete_block.bin"))) {
      out.writeInt(2);
      out.writeInt(list.length);
      out.write(list);
    }
  }
}
