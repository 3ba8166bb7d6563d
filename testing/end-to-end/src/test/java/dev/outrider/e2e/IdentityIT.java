package dev.outrider.e2e;

import static dev.outrider.testkit.ScriptedServer.answer;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.outrider.testkit.ScriptedServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Whom a command signs as, and through which proxy. Both come from its environment. */
class IdentityIT {
  private static final String NEVER = "2999-01-01T00:00:00Z";

  @TempDir Path folder;
  @AutoClose ScriptedServer store;
  @AutoClose ScriptedServer issuer;

  /** What the SDK's chain would fall through to. */
  @AutoClose ScriptedServer node;

  private final Map<String, String> environment = new HashMap<>();

  @BeforeEach
  void start() throws IOException {
    store = new ScriptedServer();
    issuer = new ScriptedServer();
    node = new ScriptedServer();
    store.always(
        answer(200, "<ListBucketResult><IsTruncated>false</IsTruncated></ListBucketResult>"));
    node.always(
        answer(
            200,
            "{\"AccessKeyId\":\"NODE\",\"SecretAccessKey\":\"s\",\"Token\":\"t\",\"Expiration\":\""
                + NEVER
                + "\"}"));
    environment.put("HOME", folder.toString());
    environment.put("AWS_REGION", "us-east-1");
    environment.put("AWS_EC2_METADATA_DISABLED", "true");
    environment.put("NO_GCE_CHECK", "true");
    environment.put("AWS_CONTAINER_CREDENTIALS_FULL_URI", node.endpoint() + "/role");
    environment.put("AWS_ENDPOINT_URL", issuer.endpoint().toString());
  }

  private Program ls(String... settings) throws Exception {
    ProcessBuilder builder =
        Launcher.prepare(
            folder,
            "dev.outrider.cli.Main",
            Stream.concat(Stream.of("ls"), Stream.of(settings).map(it -> "--set=" + it))
                .toArray(String[]::new));
    builder.environment().clear();
    builder.environment().putAll(environment);
    return Program.awaitEnd(folder, builder.start());
  }

  private Program lsOnS3() throws Exception {
    return ls("s3.bucket=b", "s3.path.style=true", "s3.endpoint=" + store.endpoint());
  }

  private void assertSignedOnlyAs(String accessKey) {
    assertThat(store.received())
        .isNotEmpty()
        .allMatch(
            it -> it.headers().get("Authorization").contains("Credential=" + accessKey + "/"));
    assertThat(node.received()).isEmpty();
  }

  private void useWebIdentity() throws IOException {
    environment.put("AWS_ROLE_ARN", "arn:aws:iam::123456789012:role/outrider");
    environment.put(
        "AWS_WEB_IDENTITY_TOKEN_FILE",
        Files.writeString(folder.resolve("token"), "hunter2").toString());
  }

  private static ScriptedServer.Answer stsError(int status, String code) {
    return answer(
        status,
        "<ErrorResponse><Error><Code>"
            + code
            + "</Code><Message>hunter2</Message></Error></ErrorResponse>");
  }

  @Test
  void aWebIdentityOutlastsTroubleAtStsAndIsNeverPassedOver() throws Exception {
    useWebIdentity();
    // Twice as many as the SDK sends for one attempt.
    issuer.script(
        request ->
            issuer.received().size() <= 8
                ? stsError(503, "ServiceUnavailable")
                : answer(
                    200,
                    """
            <AssumeRoleWithWebIdentityResponse><AssumeRoleWithWebIdentityResult><Credentials>
            <AccessKeyId>POD</AccessKeyId><SecretAccessKey>s</SecretAccessKey>
            <SessionToken>t</SessionToken><Expiration>%s</Expiration>
            </Credentials></AssumeRoleWithWebIdentityResult></AssumeRoleWithWebIdentityResponse>
            """
                        .formatted(NEVER)));
    lsOnS3().succeeded();
    assertSignedOnlyAs("POD");
  }

  @Test
  void aRefusalNamesItsSourceAndItsCode() throws Exception {
    useWebIdentity();
    issuer.always(stsError(403, "AccessDenied"));
    Program run = lsOnS3();
    assertThat(run.status()).isOne();
    assertThat(run.err())
        .contains("the web identity", "STS answered 403 AccessDenied")
        .doesNotContain("hunter2")
        .hasLineCount(1);
    assertThat(node.received()).isEmpty();
    assertThat(store.received()).isEmpty();
  }

  @Test
  void anSsoProfileWorksAfterALoginAndIsNotPassedOverBefore() throws Exception {
    Path cache = Files.createDirectories(folder.resolve(".aws/sso/cache"));
    Files.writeString(
        folder.resolve(".aws/config"),
        """
        [profile work]
        sso_session = company
        sso_account_id = 123456789012
        sso_role_name = reader
        [sso-session company]
        sso_region = us-east-1
        sso_start_url = https://company.invalid/start
        """);
    environment.put("AWS_PROFILE", "work");
    assertThat(lsOnS3().err()).contains("the profile work", "aws sso login");

    String name =
        HexFormat.of()
            .formatHex(MessageDigest.getInstance("SHA-1").digest("company".getBytes(UTF_8)));
    Files.writeString(
        cache.resolve(name + ".json"), "{\"accessToken\":\"t\",\"expiresAt\":\"" + NEVER + "\"}");
    issuer.always(
        answer(
            200,
            "{\"roleCredentials\":{\"accessKeyId\":\"SSO\",\"secretAccessKey\":\"s\",\"sessionToken\":\"t\",\"expiration\":32472144000000}}"));
    lsOnS3().succeeded();
    assertSignedOnlyAs("SSO");
  }

  @Test
  void withNoOtherSourceTheContainersIsUsedAndWithoutThatItSaysWhatToSet() throws Exception {
    lsOnS3().succeeded();
    assertThat(store.received().get(0).headers().get("Authorization")).contains("Credential=NODE/");

    environment.remove("AWS_CONTAINER_CREDENTIALS_FULL_URI");
    assertThat(lsOnS3().err()).contains("set AWS_ACCESS_KEY_ID").hasLineCount(1);
  }

  @ParameterizedTest
  @Tag("slow")
  @ValueSource(
      strings = {
        "s3.bucket=b s3.path.style=true s3.endpoint=%s",
        "store.type=gcs gcs.bucket=b gcs.credentials.default=false gcs.endpoint=%s",
        "store.type=azure azure.container=abc azure.endpoint=%s/account?sig=s"
      })
  void everyStoreFollowsTheSameVariables(String settings) throws Exception {
    String[] all = settings.formatted(store.endpoint()).split(" ", -1);
    store.always(answer(403, ""));
    issuer.always(answer(403, ""));
    environment.put("HTTP_PROXY", issuer.endpoint().toString());
    ls(all);
    assertThat(issuer.received()).hasSize(1);
    assertThat(store.received()).isEmpty();

    environment.put("NO_PROXY", ".example.com, 127.0.0.0/8");
    ls(all);
    assertThat(issuer.received()).hasSize(1);
    assertThat(store.received()).hasSize(1);
  }
}
