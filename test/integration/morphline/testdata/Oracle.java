import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.apache.flume.Context;
import org.apache.flume.Event;
import org.apache.flume.event.EventBuilder;
import org.apache.flume.interceptor.Interceptor;
import org.apache.flume.sink.solr.morphline.MorphlineInterceptor;

/** Passes each file ARG/ID/NAME through Flume's interceptor for the morphline ID. */
public class Oracle {
  static URL jarOf(Class<?> c) { return c.getProtectionDomain().getCodeSource().getLocation(); }

  public static void main(String[] args) throws Exception {
    // Kite finds its commands only in a URLClassLoader, which Java's own has not been since version 9.
    Thread.currentThread().setContextClassLoader(new URLClassLoader(new URL[] {
        jarOf(org.kitesdk.morphline.api.Record.class), jarOf(org.kitesdk.morphline.json.ReadJsonBuilder.class)}));
    for (Path folder : Files.list(Path.of(args[0])).toList()) {
      Interceptor.Builder builder = new MorphlineInterceptor.Builder();
      builder.configure(new Context(Map.of(
          "morphlineFile", "./morphlines.conf", "morphlineId", folder.getFileName().toString(), "morphlineVariable.SITE", "given")));
      Interceptor interceptor = builder.build();
      for (Path file : Files.list(folder).toList()) {
        String name = file.getFileName().toString(), result;
        try {
          Event e = interceptor.intercept(EventBuilder.withBody(Files.readAllBytes(file), new HashMap<>(Map.of("basename", name))));
          result = e == null ? "dropped" : e.getHeaders() + " <BODY>" + new String(e.getBody(), StandardCharsets.UTF_8);
        } catch (RuntimeException e) {
          result = "refused";
        }
        System.out.print(name + " " + result + "<END>\n");
      }
    }
  }
}
