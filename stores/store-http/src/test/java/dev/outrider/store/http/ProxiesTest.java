package dev.outrider.store.http;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.net.Proxy;
import java.net.URI;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ProxiesTest {
  private static ProxyServer find(String url, Map<String, String> environment) {
    return new Proxies(environment).find(URI.create(url));
  }

  @AfterEach
  void clear() {
    List.of("https.proxyHost", "https.proxyPort", "http.proxyHost", "http.nonProxyHosts")
        .forEach(System::clearProperty);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      textBlock =
          """
          *; s3.example.com; true
          example.com; s3.example.com; true
          .example.com; s3.example.com; true
          .example.com; example.com; true
          *.example.com; a.s3.example.com; true
          a.test, S3.Example.COM ,b.test; s3.EXAMPLE.com; true
          a.test s3.example.com.; s3.example.com; true
          example.com:443; s3.example.com; true
          example.com:9000; s3.example.com:9000; true
          10.1.2.3; 10.1.2.3:9000; true
          10.0.0.0/8; 10.1.2.3; true
          10.*; 10.1.2.3; true
          ::1; [0:0:0:0:0:0:0:1]; true
          [::1]:443; [::1]; true
          fd00::/8; [fd12::1]; true
          example.com:9000; s3.example.com; false
          ample.com; s3.example.com; false
          s3.example.com; example.com; false
          s3.example.com; s3-example.com; false
          2.3; 10.1.2.3; false
          10.0.0.0/16,10.0.0.0/99,fd00::/8; 10.1.2.3; false
          ,,(,[,.; s3.example.com; false
          """)
  void takesTheUsualFormsOfNoProxy(String list, String host, boolean exempt) {
    for (String name : List.of("NO_PROXY", "no_proxy")) {
      assertThat(find("https://" + host, Map.of("HTTPS_PROXY", "proxy:3128", name, list)) == null)
          .isEqualTo(exempt);
    }
  }

  @Test
  void aPropertyGoesBeforeAVariableAndHttpsBeforeHttp() {
    Map<String, String> environment = new HashMap<>();
    assertThat(find("https://store", environment)).isNull();
    environment.put("HTTP_PROXY", "http://fourth/");
    assertThat(find("https://store", environment)).hasToString("fourth:80");
    System.setProperty("http.proxyHost", "third");
    assertThat(find("https://store", environment)).hasToString("third:80");
    environment.put("https_proxy", "second:3128");
    assertThat(find("https://store", environment)).hasToString("second:3128");
    System.setProperty("https.proxyHost", "first");
    System.setProperty("https.proxyPort", "8080");
    assertThat(find("https://store", environment)).hasToString("first:8080");
    assertThat(find("http://store", environment)).hasToString("third:80");

    System.setProperty("http.nonProxyHosts", "other|sto*");
    assertThat(find("https://store", environment)).isNull();
  }

  @Test
  void takesALoginAndShowsNone() {
    assertThat(find("https://store", Map.of("HTTPS_PROXY", "socks5://me:a%40b+c@my_proxy")))
        .isEqualTo(new ProxyServer(Proxy.Type.SOCKS, "my_proxy", 1080, "me", "a@b+c"));
    assertThatThrownBy(() -> find("https://store", Map.of("HTTPS_PROXY", "ftp://me:hunter2@a b")))
        .message()
        .contains("HTTPS_PROXY")
        .doesNotContain("hunter2");
  }
}
