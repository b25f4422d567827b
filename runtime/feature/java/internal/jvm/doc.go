// Package jvm starts the Java process that hosts an agent's classes, and talks to it.
//
// The agent listens on the loopback, and writes the port, a secret token and the log
// level to the JVM's standard input. For each further line the JVM connects, and sends
// the token. The end of that input tells it that the agent has died. Its standard output
// and error are only ever logged, since classes print there.
//
// Each connection carries one conversation, served by one Java thread. A message is its
// size and then its content, which begins with a number: a request, or whether that
// succeeded. Numbers have 32 bits unless said otherwise, and are big-endian. Bytes and
// strings have their length first, and lists their count.
//
// The Java side is in ../../host, and host.jar is made from it by `make host`.
package jvm
