package flumec.host;

import java.io.BufferedReader;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import javax.servlet.ReadListener;
import javax.servlet.ServletInputStream;
import javax.servlet.http.Cookie;
import javax.servlet.http.HttpServletRequest;

/** An HTTP request that the agent has read. As a proxy it suits every version of the servlet API. */
final class Request implements InvocationHandler {
  /** The results of the getters that take no argument, by their names. */
  private final Map<String, String> texts;
  private final Map<String, List<String>> headers = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
  private final Map<String, List<String>> parameters = new LinkedHashMap<>();
  private final Map<String, String> cookies;
  private final Map<String, Object> attributes = new HashMap<>();
  private final Body body;
  private BufferedReader reader;

  private Request(Link link) {
    texts = link.readMap();
    readLists(link, headers);
    readLists(link, parameters);
    cookies = link.readMap();
    body = new Body(link.readBytes());
  }

  static HttpServletRequest read(Link link) {
    return (HttpServletRequest) Proxy.newProxyInstance(Request.class.getClassLoader(), new Class<?>[] {HttpServletRequest.class}, new Request(link));
  }

  private static void readLists(Link link, Map<String, List<String>> lists) {
    for (int left = link.readInt(); left > 0; left--) {
      lists.put(link.readString(), link.readStrings());
    }
  }

  private static String first(List<String> values, String fallback) {
    return values == null ? fallback : values.get(0);
  }

  @Override
  public Object invoke(Object proxy, Method method, Object[] arguments) throws IOException, ReflectiveOperationException {
    if (method.getDeclaringClass() == Object.class) {
      return method.invoke(this, arguments);
    }
    boolean hasName = arguments != null && arguments[0] instanceof String;
    return hasName ? named(method.getName(), (String) arguments[0], arguments) : plain(method);
  }

  private Object named(String method, String name, Object[] arguments) {
    switch (method) {
      case "getHeader":
        return first(headers.get(name), null);
      case "getHeaders":
        return Collections.enumeration(headers.getOrDefault(name, Collections.emptyList()));
      case "getIntHeader":
        return Integer.valueOf(first(headers.get(name), "-1"));
      case "getDateHeader":
        String date = first(headers.get(name), null);
        return date == null ? -1L : ZonedDateTime.parse(date, DateTimeFormatter.RFC_1123_DATE_TIME).toInstant().toEpochMilli();
      case "getParameter":
        return first(parameters.get(name), null);
      case "getParameterValues":
        return parameters.containsKey(name) ? parameters.get(name).toArray(new String[0]) : null;
      case "getAttribute":
        return attributes.get(name);
      case "setAttribute":
        return attributes.put(name, arguments[1]);
      case "removeAttribute":
        return attributes.remove(name);
      case "setCharacterEncoding":
        return texts.put("getCharacterEncoding", name);
      default:
        throw new UnsupportedOperationException("flumec's requests have no " + method);
    }
  }

  private Object plain(Method method) throws IOException {
    String text = texts.get(method.getName());
    switch (method.getName()) {
      case "getInputStream":
        return body;
      case "getReader":
        if (reader == null) {
          reader = new BufferedReader(new InputStreamReader(body, texts.getOrDefault("getCharacterEncoding", "ISO-8859-1")));
        }
        return reader;
      case "getHeaderNames":
        return Collections.enumeration(headers.keySet());
      case "getParameterNames":
        return Collections.enumeration(parameters.keySet());
      case "getAttributeNames":
        return Collections.enumeration(attributes.keySet());
      case "getParameterMap":
        Map<String, String[]> map = new LinkedHashMap<>();
        parameters.forEach((name, values) -> map.put(name, values.toArray(new String[0])));
        return map;
      case "getCookies":
        return cookies.isEmpty() ? null : cookies.entrySet().stream().map(c -> new Cookie(c.getKey(), c.getValue())).toArray(Cookie[]::new);
      case "getRequestURL":
        return new StringBuffer(text);
      case "getContentLengthLong":
        return Long.valueOf(texts.get("getContentLength"));
      case "getContentLength":
      case "getRemotePort":
      case "getLocalPort":
      case "getServerPort":
        return Integer.valueOf(text);
      case "getLocale":
        return Locale.getDefault();
      default:
        if (method.getReturnType() == boolean.class) {
          return Boolean.valueOf(text);
        }
        if (method.getReturnType() == String.class) {
          return text;
        }
        throw new UnsupportedOperationException("flumec's requests have no " + method.getName());
    }
  }

  private static final class Body extends ServletInputStream {
    private final ByteArrayInputStream bytes;

    Body(byte[] body) {
      bytes = new ByteArrayInputStream(body);
    }

    @Override
    public int read() {
      return bytes.read();
    }

    @Override
    public int read(byte[] buffer, int offset, int length) {
      return bytes.read(buffer, offset, length);
    }

    @Override
    public int available() {
      return bytes.available();
    }

    @Override
    public boolean isFinished() {
      return available() == 0;
    }

    @Override
    public boolean isReady() {
      return true;
    }

    @Override
    public void setReadListener(ReadListener listener) {
      throw new IllegalStateException("the request has been read");
    }
  }
}
