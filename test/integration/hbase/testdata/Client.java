import java.util.*;
import org.apache.hadoop.hbase.*;
import org.apache.hadoop.hbase.client.*;
import org.apache.hadoop.hbase.util.Bytes;

/** HBase's own client. It reads a command a line, and ends each answer with "done" or "failed". */
public class Client {
  public static void main(String[] args) throws Exception {
    Connection connection = ConnectionFactory.createConnection();
    for (Scanner in = new Scanner(System.in); in.hasNextLine(); ) {
      String[] words = in.nextLine().split(" ");
      try {
        run(connection, words, TableName.valueOf(words[1]));
        System.out.println("done");
      } catch (Exception e) {
        System.out.println("failed " + e.toString().replace('\n', ' '));
      }
    }
    System.exit(0);
  }

  static void run(Connection connection, String[] words, TableName name) throws Exception {
    Admin admin = connection.getAdmin();
    switch (words[0]) {
      case "create" -> admin.createTable(
          TableDescriptorBuilder.newBuilder(name).setColumnFamily(ColumnFamilyDescriptorBuilder.of("f")).build(),
          Bytes.toByteArrays(Arrays.copyOfRange(words, 2, words.length)));
      case "split" -> admin.split(name, Bytes.toBytes(words[2]));
      case "disable" -> admin.disableTable(name);
      case "enable" -> admin.enableTable(name);
      case "regions" -> System.out.println(admin.getRegions(name).size());
      case "counter" -> {
        byte[] value = connection.getTable(name).get(new Get(Bytes.toBytes("incRow"))).value();
        System.out.println(value == null ? 0 : Bytes.toLong(value));
      }
      default -> {
        for (Result row : connection.getTable(name).getScanner(new Scan())) {
          StringBuilder line = new StringBuilder(Bytes.toStringBinary(row.getRow()));
          for (Cell cell : row.rawCells()) {
            line.append(' ').append(Bytes.toStringBinary(CellUtil.cloneQualifier(cell)))
                .append('=').append(Bytes.toStringBinary(CellUtil.cloneValue(cell)));
          }
          System.out.println(line);
        }
      }
    }
  }
}
