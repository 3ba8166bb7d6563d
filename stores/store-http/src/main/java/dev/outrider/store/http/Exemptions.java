package dev.outrider.store.http;

import io.netty.handler.ipfilter.IpFilterRuleType;
import io.netty.handler.ipfilter.IpSubnetFilterRule;
import io.netty.util.NetUtil;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The hosts that are reached without a proxy, as {@code NO_PROXY} or the JVM would list them. */
record Exemptions(String list) {
  private static final Pattern WITH_PORT = Pattern.compile("([^:]*|\\[.*]):(\\d{1,5})");
  private static final Pattern NETWORK = Pattern.compile("(.+)/(\\d{1,3})");

  boolean cover(URI uri) {
    String host = bare(Origin.hostOf(uri).toLowerCase(Locale.ROOT));
    for (String entry : list.toLowerCase(Locale.ROOT).split("[,|\\s]+")) {
      Matcher withPort = WITH_PORT.matcher(entry);
      if (withPort.matches()
          ? Integer.parseInt(withPort.group(2)) == Request.portOf(uri)
              && covers(bare(withPort.group(1)), host)
          : covers(bare(entry), host)) {
        return true;
      }
    }
    return false;
  }

  private static String bare(String host) {
    return host.replaceAll("[\\[\\]]|\\.$", "");
  }

  private static boolean covers(String entry, String host) {
    // Neither side is ever looked up, so a name is not covered by its addresses.
    InetAddress address = NetUtil.createInetAddressFromIpAddressString(host);
    if (entry.contains("*")) {
      return host.matches(Pattern.quote(entry).replace("*", "\\E.*\\Q"));
    } else if (address == null) {
      return !entry.isEmpty() && ("." + host).endsWith(entry.startsWith(".") ? entry : "." + entry);
    }
    Matcher network = NETWORK.matcher(entry);
    InetAddress first =
        NetUtil.createInetAddressFromIpAddressString(network.matches() ? network.group(1) : entry);
    int allBits = Byte.SIZE * address.getAddress().length;
    int bits = network.matches() ? Integer.parseInt(network.group(2)) : allBits;
    return first != null
        && first.getAddress().length == address.getAddress().length
        && bits <= allBits
        && new IpSubnetFilterRule(first, bits, IpFilterRuleType.ACCEPT)
            .matches(new InetSocketAddress(address, 0));
  }
}
