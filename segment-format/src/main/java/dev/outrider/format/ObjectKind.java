package dev.outrider.format;

/** The objects of a segment, in the order of upload. */
public enum ObjectKind {
  LOG(".log"),
  INDEXES(".indexes"),
  MANIFEST(".rsm-manifest");

  final String suffix;

  ObjectKind(String suffix) {
    this.suffix = suffix;
  }

  public String suffix() {
    return suffix;
  }
}
