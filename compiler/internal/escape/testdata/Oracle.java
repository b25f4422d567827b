import java.io.*;
import java.util.*;
import org.apache.flume.formatter.output.BucketPath;

/** Answers "TEMPLATE ZONE UNIT VALUE NAME=VALUE...", separated by tabs, with the expansion or "error". */
public class Oracle {
  public static void main(String[] args) throws IOException {
    Map<String, Integer> units = Map.of("0s", 0, "1s", Calendar.SECOND, "1m", Calendar.MINUTE, "1h", Calendar.HOUR_OF_DAY);
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in));
    PrintWriter out = new PrintWriter(System.out);
    for (String line; (line = in.readLine()) != null; ) {
      String[] f = line.split("\t", -1);
      Map<String, String> headers = new HashMap<>();
      for (int i = 4; i < f.length; i++) {
        String[] header = f[i].split("=", 2);
        headers.put(header[0], header[1]);
      }
      int unit = units.get(f[2]);
      try {
        out.println(BucketPath.escapeString(f[0], headers, TimeZone.getTimeZone(f[1]), unit != 0, unit, Integer.parseInt(f[3]), false));
      } catch (RuntimeException e) {
        out.println("error");
      }
    }
    out.flush();
  }
}
