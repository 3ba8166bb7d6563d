package dev.outrider.e2e;

import org.junit.jupiter.api.Tag;

@Tag("slow")
class Relay39IT extends RelayContract {
  @Override
  String version() {
    return "3.9";
  }
}
