import java.io.BufferedReader;
import java.io.InputStreamReader;

/**
 * For each number on standard input, logs that many numbered lines through Log4j 2 and
 * through Logback, and prints the total. The working folder has their configurations.
 */
public class Loggers {
  public static void main(String[] args) throws Exception {
    var logback = org.slf4j.LoggerFactory.getLogger("logback");
    var input = new BufferedReader(new InputStreamReader(System.in));
    int total = 0;
    for (String line; (line = input.readLine()) != null; ) {
      for (int end = total + Integer.parseInt(line); total < end; total++) {
        String text = "line " + total + " of a program that has much to say";
        org.apache.logging.log4j.LogManager.getLogger("log4j").info(text);
        logback.info(text);
        if (total % 100 == 0) {
          Thread.sleep(20); // Both compress in the background.
        }
      }
      System.out.println(total);
    }
    org.apache.logging.log4j.LogManager.shutdown();
  }
}
