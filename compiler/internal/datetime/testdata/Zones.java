import java.io.*;
import java.util.*;

/** Answers "ids" with all ids, and an id with its offsets in January and July 2022, or "unknown". */
public class Zones {
  public static void main(String[] args) throws IOException {
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in));
    for (String id; (id = in.readLine()) != null; ) {
      TimeZone zone = TimeZone.getTimeZone(id);
      if (id.equals("ids")) {
        System.out.println(String.join(" ", TimeZone.getAvailableIDs()));
      } else if (zone.getID().equals("GMT") && !id.equals("GMT")) {
        System.out.println("unknown");
      } else {
        System.out.println(zone.getOffset(1642000000000L) / 1000 + " " + zone.getOffset(1657000000000L) / 1000);
      }
    }
  }
}
