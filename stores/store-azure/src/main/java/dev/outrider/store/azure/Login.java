package dev.outrider.store.azure;

import static dev.outrider.setup.Values.require;

/** How requests prove their right. No text of one shows its secret. */
sealed interface Login {
  /** An access key, which signs each request. */
  record Key(String accountName, String base64) implements Login {
    static String checked(String text) {
      require(
          text.matches(
              "([A-Za-z0-9+/]{4}){0,64}[A-Za-z0-9+/]{2}(==|[A-Za-z0-9+/][A-Za-z0-9+/=]?)?"),
          "an access key in Base64");
      return text;
    }

    @Override
    public String toString() {
      return "an access key";
    }
  }

  /** A shared access signature, as it is added to each URL. */
  record Sas(String query) implements Login {
    static Sas parse(String text) {
      // Some tools leave the signature's Base64 unescaped, and in a URL a plus means a space.
      String query = text.replaceFirst("^\\?", "").replace("+", "%2B");
      require(
          query.replaceAll("%\\p{XDigit}{2}", "").matches("[\\w.~:/,;=&!$'()*@-]+")
              && query.matches("(?i)(.*&)?sig=[^&].*"),
          "a SAS token such as sv=...&sig=..., without the URL before it");
      return new Sas(query);
    }

    @Override
    public String toString() {
      return "a SAS token";
    }
  }

  /** Tokens for the identity that Azure has given this process. */
  record Identity() implements Login {}

  /** Enough to read a public container. */
  record Anonymous() implements Login {}
}
