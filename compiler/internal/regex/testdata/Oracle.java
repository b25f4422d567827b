import java.io.*;
import java.nio.charset.StandardCharsets;
import java.util.*;
import java.util.regex.*;

/**
 * Answers with java.util.regex. Each line read is a pattern and its inputs, in
 * hexadecimal. Each line written is "rejected", or the answers as probe.Describe
 * words them, with "?" for one that Java cannot give.
 */
public class Oracle {
    static final HexFormat HEX = HexFormat.of();

    public static void main(String[] args) throws IOException {
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in));
        PrintWriter out = new PrintWriter(new BufferedOutputStream(System.out));
        for (String line; (line = in.readLine()) != null; ) {
            String[] fields = line.split(",", -1);
            try {
                Pattern p = Pattern.compile(text(fields[0]));
                StringJoiner answers = new StringJoiner(",");
                for (int i = 1; i < fields.length; i++) {
                    answers.add(describe(p, text(fields[i])));
                }
                out.println(answers);
            } catch (PatternSyntaxException e) {
                out.println("rejected");
            }
        }
        out.flush();
    }

    static String text(String hex) {
        return new String(HEX.parseHex(hex), StandardCharsets.UTF_8);
    }

    static String describe(Pattern p, String s) {
        try {
            StringBuilder b = new StringBuilder();
            b.append(p.matcher(s).find()).append(';').append(p.matcher(s).matches()).append(';');
            Matcher m = p.matcher(s);
            if (m.find()) {
                for (int g = 0; g <= m.groupCount(); g++) {
                    b.append(position(s, m.start(g))).append('-').append(position(s, m.end(g))).append(' ');
                }
            }
            b.append(';').append(hex(m.replaceAll("<$0>"))).append(';');
            for (String piece : p.split(s)) {
                b.append(hex(piece)).append(' ');
            }
            return b.toString();
        } catch (IllegalArgumentException | StackOverflowError e) {
            return "?";
        }
    }

    static int position(String s, int i) {
        if (i > 0 && Character.isHighSurrogate(s.charAt(i - 1))) {
            throw new IllegalArgumentException("inside a surrogate pair");
        }
        return i < 0 ? i : s.codePointCount(0, i);
    }

    static String hex(String s) {
        if (!StandardCharsets.UTF_8.newEncoder().canEncode(s)) {
            throw new IllegalArgumentException("half a surrogate pair");
        }
        return "x" + HEX.formatHex(s.getBytes(StandardCharsets.UTF_8));
    }
}
