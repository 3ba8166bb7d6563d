package dev.outrider.store.http;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.util.NetUtil;
import java.net.InetAddress;
import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RoutesTest {
  private final Routes routes = new Routes();

  private static Exchange exchange() {
    return new Exchange(
        new Request("GET", URI.create("http://store/key"), Map.of(), List.of()), Expected.DOCUMENT);
  }

  @ParameterizedTest
  @CsvSource({"127.0.0.1, ::1", "::1, 127.0.0.1"})
  void theOtherFamilyIsUsedOnlyWhileTheFirstCannotBeReached(String first, String second) {
    List<InetAddress> addresses =
        Stream.of(first, second).map(NetUtil::createInetAddressFromIpAddressString).toList();
    for (int i = 0; i < 100; i++) {
      Exchange exchange = exchange();
      Routes.Route route = routes.take(exchange, addresses, Set.of());
      assertThat(route.address).isEqualTo(addresses.get(0));
      if (i % 10 == 0) {
        route.ended(exchange, true);
      }
    }
    Exchange refused = exchange();
    routes.take(refused, addresses, Set.of()).couldNotConnect(refused);
    assertThat(routes.take(exchange(), addresses, Set.of()).address).isEqualTo(addresses.get(1));
  }

  @ParameterizedTest
  @CsvSource({"true, 127.0.0.1", "false, 127.0.0.2"})
  void anAddressIsAvoidedAfterAFailureAndNotAfterACancellation(boolean cancelled, String next) {
    List<InetAddress> addresses =
        Stream.of("127.0.0.1", "127.0.0.2")
            .map(NetUtil::createInetAddressFromIpAddressString)
            .toList();
    Exchange exchange = exchange();
    Routes.Route route = routes.take(exchange, addresses, Set.of());
    if (cancelled) {
      exchange.reply.cancel(false);
    }
    route.ended(exchange, true);

    // The little that a cancelled request has waited counts for as long again.
    long waitedNanos = System.nanoTime() - exchange.startedNanos;
    while (cancelled && System.nanoTime() - exchange.startedNanos <= 2 * waitedNanos) {
      Thread.onSpinWait();
    }
    assertThat(routes.take(exchange(), addresses, Set.of()).address.getHostAddress())
        .isEqualTo(next);
  }
}
