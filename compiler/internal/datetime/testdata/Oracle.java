import java.io.*;
import java.text.*;
import java.util.*;
import org.joda.time.*;
import org.joda.time.format.*;

/** Answers "format|parse DIALECT PATTERN ZONE VALUE", separated by tabs, with the result or "error". */
public class Oracle {
  public static void main(String[] args) throws IOException {
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in));
    PrintWriter out = new PrintWriter(System.out);
    for (String line; (line = in.readLine()) != null; ) {
      String[] f = line.split("\t", -1);
      try {
        out.println(answer(f[0].equals("format"), f[1], f[2], TimeZone.getTimeZone(f[3]), f[4]));
      } catch (RuntimeException | ParseException e) {
        out.println("error");
      }
    }
    out.flush();
  }

  static Object answer(boolean format, String dialect, String pattern, TimeZone zone, String value) throws ParseException {
    if (dialect.equals("Joda-Time")) {
      DateTimeFormatter joda = DateTimeFormat.forPattern(pattern).withZone(DateTimeZone.forTimeZone(zone));
      return format ? joda.print(Long.parseLong(value)) : joda.parseDateTime(value).getMillis();
    }
    SimpleDateFormat simple = new SimpleDateFormat(pattern);
    GregorianCalendar calendar = new GregorianCalendar(zone);
    calendar.setGregorianChange(new Date(Long.MIN_VALUE)); // We have no Julian calendar.
    simple.setCalendar(calendar);
    return format ? simple.format(new Date(Long.parseLong(value))) : simple.parse(value).getTime();
  }
}
