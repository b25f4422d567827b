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

    /** Text that can be read only so often, which ends runaway backtracking. */
    static final class Rationed implements CharSequence {
        final String s;
        int reads;

        Rationed(String s) { this.s = s; }

        public int length() { return s.length(); }

        public CharSequence subSequence(int start, int end) { return s.substring(start, end); }

        public String toString() { return s; }

        public char charAt(int i) {
            if (++reads > 200_000) {
                throw new IllegalArgumentException("too much backtracking");
            }
            return s.charAt(i);
        }
    }

    static String text(String hex) {
        return new String(HEX.parseHex(hex), StandardCharsets.UTF_8);
    }

    static String describe(Pattern p, String s) {
        try {
            CharSequence input = new Rationed(s);
            StringBuilder b = new StringBuilder();
            b.append(p.matcher(input).find()).append(';').append(p.matcher(input).matches()).append(';');
            Matcher m = p.matcher(input);
            if (m.find()) {
                for (int g = 0; g <= m.groupCount(); g++) {
                    b.append(position(s, m.start(g))).append('-').append(position(s, m.end(g))).append(' ');
                }
            }
            b.append(';').append(hex(m.replaceAll("<$0>"))).append(';');
            for (String piece : p.split(input)) {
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
