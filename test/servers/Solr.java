import org.apache.solr.embedded.JettyConfig;
import org.apache.solr.embedded.JettySolrRunner;

/** Solr, for the script solr. */
public class Solr {
  public static void main(String[] args) throws Exception {
    new JettySolrRunner(args[0], JettyConfig.builder().setPort(Integer.parseInt(args[1])).build()).start();
    System.out.println("solr started");
    Thread.currentThread().join();
  }
}
