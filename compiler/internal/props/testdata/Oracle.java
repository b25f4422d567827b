import java.io.*;
import java.nio.charset.StandardCharsets;
import java.util.*;

/** Answers a file in hex with its entries in order, trimmed as Flume trims them. */
public class Oracle {
  static String hex(Object text) {
    return HexFormat.of().formatHex(text.toString().trim().getBytes(StandardCharsets.UTF_8));
  }

  public static void main(String[] args) throws IOException {
    var in = new BufferedReader(new InputStreamReader(System.in));
    var out = new StringBuilder();
    for (String line; (line = in.readLine()) != null; ) {
      var answer = new StringBuilder("entries");
      var properties = new Properties() {
        @Override
        public Object put(Object key, Object value) {
          if (!hex(key).isEmpty() || !hex(value).isEmpty()) {
            answer.append(' ').append(hex(key)).append('=').append(hex(value));
          }
          return null;
        }
      };
      try {
        properties.load(new StringReader(new String(HexFormat.of().parseHex(line), StandardCharsets.UTF_8)));
        out.append(answer).append('\n');
      } catch (IllegalArgumentException e) {
        out.append("error\n");
      }
    }
    System.out.print(out);
  }
}
