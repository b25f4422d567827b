import java.io.*;
import java.nio.charset.*;
import java.util.*;

/** Answers "names CHARSET", "decode CHARSET HEX..." and "encode CHARSET HEX...". Text is UTF-8 in hex. */
public class Oracle {
  public static void main(String[] args) throws IOException {
    HexFormat hex = HexFormat.of();
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = in.readLine()) != null; ) {
      String[] words = line.split(" ");
      Charset charset = Charset.forName(words[1]);
      StringJoiner answer = new StringJoiner(" ");
      if (words[0].equals("names")) {
        answer.add(charset.name());
        new TreeSet<>(charset.aliases()).forEach(answer::add);
      }
      for (int i = 2; i < words.length; i++) {
        byte[] bytes = hex.parseHex(words[i]);
        answer.add(hex.formatHex(words[0].equals("decode")
            ? new String(bytes, charset).getBytes(StandardCharsets.UTF_8)
            : new String(bytes, StandardCharsets.UTF_8).getBytes(charset)));
      }
      System.out.println(answer);
    }
  }
}
