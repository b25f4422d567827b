import java.io.PrintStream;
import java.util.*;
import org.apache.hadoop.hive.conf.HiveConf;
import org.apache.hadoop.hive.ql.*;
import org.apache.hadoop.hive.ql.processors.CommandProcessorResponse;
import org.apache.hadoop.hive.ql.session.SessionState;

/** Gives each line to Hive's Driver, and prints the rows and then "done" or "failed". A line "set KEY=VALUE" changes a setting. */
public class Sql {
  public static void main(String[] args) throws Exception {
    PrintStream out = System.out;
    System.setOut(System.err);
    HiveConf conf = new HiveConf();
    SessionState.start(conf);
    for (Scanner in = new Scanner(System.in); in.hasNextLine(); ) {
      String line = in.nextLine();
      try {
        if (line.startsWith("set ")) {
          String[] setting = line.substring(4).split("=", 2);
          conf.set(setting[0], setting[1]);
        } else {
          run(conf, line, out);
        }
        out.println("done");
      } catch (Exception e) {
        e.printStackTrace();
        out.println("failed: " + e.toString().replace('\n', ' '));
      }
    }
    System.exit(0);
  }

  static void run(HiveConf conf, String statement, PrintStream out) throws Exception {
    IDriver driver = DriverFactory.newDriver(conf);
    try {
      CommandProcessorResponse response = driver.run(statement);
      if (response.getResponseCode() != 0) {
        throw new Exception(response.getErrorMessage());
      }
      for (List<String> rows = new ArrayList<>(); driver.getResults(rows); rows.clear()) {
        rows.forEach(out::println);
      }
    } finally {
      driver.close();
      driver.destroy();
    }
  }
}
