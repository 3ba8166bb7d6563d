package dev.outrider.setup;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PrivateSocketsTest {
  @TempDir Path folder;

  private Path folder(String name, int mode) throws IOException {
    return Files.setAttribute(Files.createDirectory(folder.resolve(name)), "unix:mode", mode);
  }

  private static String modeOf(Path path) throws IOException {
    return PosixFilePermissions.toString(Files.getPosixFilePermissions(path));
  }

  @Test
  void aFolderThatItMakesIsItsUsersAlone() throws IOException {
    Path socket = folder("tmp", 01777).resolve("new/data.sock");
    PrivateSockets.prepare(socket);
    assertThat(modeOf(socket.getParent())).isEqualTo("rwx------");
  }

  @ParameterizedTest
  @CsvSource({"750, rw-rw----", "755, rw-------", "1777, rw-------"})
  void theGroupGetsInOnlyWhereItWasGivenTheFolder(String mode, String expected) throws IOException {
    Path socket = Files.createFile(folder("run", Integer.parseInt(mode, 8)).resolve("data.sock"));
    PrivateSockets.check(socket);
    PrivateSockets.restrict(socket);
    assertThat(modeOf(socket)).isEqualTo(expected);
  }

  @Test
  void aFolderThatAnybodyCanChangeIsRefusedWhereverItIsOnTheWay() throws IOException {
    Path open = folder("open", 0777);
    Path closed = folder("open/closed", 0700);
    Path link = Files.createSymbolicLink(folder.resolve("link"), Path.of("open/closed"));
    for (Path parent : List.of(open, closed, link)) {
      assertThatThrownBy(() -> PrivateSockets.check(parent.resolve("data.sock")))
          .hasMessage("every user may write to " + open);
    }
  }

  @Test
  @EnabledIfSystemProperty(
      named = "user.name",
      matches = "root",
      disabledReason = "only root can give files away")
  void whatAStrangerHasPutInASharedFolderIsRefused() throws IOException {
    Path shared = folder("tmp", 01777);
    Path link = Files.createSymbolicLink(shared.resolve("link"), folder("home", 0755));
    for (Path theirs : List.of(folder("tmp/folder", 0755), link)) {
      Files.setAttribute(theirs, "unix:uid", 54321, NOFOLLOW_LINKS);
      assertThatThrownBy(() -> PrivateSockets.prepare(theirs.resolve("data.sock")))
          .hasMessageContaining("another user");
    }
    // Here only root could have given it away.
    Path given = Files.setAttribute(folder("given", 0750), "unix:uid", 54321);
    PrivateSockets.check(given.resolve("data.sock"));
  }
}
