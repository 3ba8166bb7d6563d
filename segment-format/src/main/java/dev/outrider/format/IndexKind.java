package dev.outrider.format;

/** Kafka's indexes, in the order in which the indexes object joins them. */
public enum IndexKind {
  OFFSET("offset", "offset"),
  TIMESTAMP("timestamp", "timestamp"),
  PRODUCER_SNAPSHOT("producerSnapshot", "producer-snapshot"),
  LEADER_EPOCH("leaderEpoch", "leader-epoch"),
  TRANSACTION("transaction", "transaction");

  final String manifestField;
  private final String routeName;

  IndexKind(String manifestField, String routeName) {
    this.manifestField = manifestField;
    this.routeName = routeName;
  }

  /** Returns the index's name in the HTTP API. */
  public String routeName() {
    return routeName;
  }
}
