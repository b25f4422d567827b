package org.slf4j.impl;

import flumec.host.Log;
import org.slf4j.ILoggerFactory;

/** The class by which slf4j finds its logging. Ours is first on the class path. */
public final class StaticLoggerBinder {
  /** slf4j reads this field, which must not be a constant. */
  public static String REQUESTED_API_VERSION = "1.6.99";

  private static final StaticLoggerBinder SINGLETON = new StaticLoggerBinder();

  private StaticLoggerBinder() {}

  public static StaticLoggerBinder getSingleton() {
    return SINGLETON;
  }

  public ILoggerFactory getLoggerFactory() {
    return Log::logger;
  }

  public String getLoggerFactoryClassStr() {
    return Log.class.getName();
  }
}
