package dev.outrider.testkit;

/** The dummy token of a sidecar on TCP. */
public final class Token {
  public static final String VALUE = "outrider-test-token";
  public static final String AUTHORIZATION = "Bearer " + VALUE;

  /** What any request to either port needs, as lines of HTTP/1.1. */
  public static final String HEADERS =
      "Host: localhost\r\nAuthorization: " + AUTHORIZATION + "\r\n";

  private Token() {}

  public static String file() {
    return Checkout.resolve("testing/testkit/fixtures/token").toString();
  }
}
