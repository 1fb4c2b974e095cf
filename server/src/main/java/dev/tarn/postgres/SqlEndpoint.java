package dev.tarn.postgres;

import java.net.InetAddress;

/**
 * Where Tarn listens for PostgreSQL's protocol. {@code allowsPlainText} admits passwords without
 * TLS from beyond loopback.
 */
public record SqlEndpoint(int port, boolean allowsPlainText) {
  boolean allowsPlainText(InetAddress client) {
    return allowsPlainText || client.isLoopbackAddress();
  }
}
