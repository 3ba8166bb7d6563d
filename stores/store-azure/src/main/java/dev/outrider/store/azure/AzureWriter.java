package dev.outrider.store.azure;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.concurrent.CompletableFuture.completedFuture;

import com.azure.core.util.BinaryData;
import com.azure.storage.blob.models.DeleteSnapshotsOptionType;
import com.azure.storage.blob.options.BlockBlobCommitBlockListOptions;
import com.azure.storage.blob.options.BlockBlobSimpleUploadOptions;
import com.azure.storage.blob.options.BlockBlobStageBlockOptions;
import com.azure.storage.blob.specialized.BlockBlobAsyncClient;
import dev.outrider.store.Attempt;
import dev.outrider.store.ObjectWriter;
import dev.outrider.store.Part;
import dev.outrider.store.http.Expected;
import java.util.Base64;
import java.util.List;
import java.util.Locale;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.IntStream;
import reactor.core.publisher.Mono;

/** Uploads and deletes block blobs. All bytes go with their MD5, for the store to check. */
record AzureWriter(Requests requests, int partBytes) implements ObjectWriter {
  @Override
  public CompletableFuture<Void> put(String key, Part whole) {
    byte[] md5 = whole.md5();
    return write(
        key,
        blob ->
            blob.uploadWithResponse(
                new BlockBlobSimpleUploadOptions(body(whole)).setContentMd5(md5)));
  }

  @Override
  public CompletableFuture<Upload> begin(String key) {
    return completedFuture(new Blocks(key));
  }

  /** With its snapshots, of which one would hold up all retention of its partition. */
  @Override
  public CompletableFuture<Void> delete(String key) {
    return Attempt.unlessGone(
        write(key, blob -> blob.deleteWithResponse(DeleteSnapshotsOptionType.INCLUDE, null)));
  }

  private final class Blocks implements Upload {
    private final String key;

    /** All uploads of a key stage their blocks in one place, so each needs ids of its own. */
    private final String name = UUID.randomUUID().toString().replace("-", "").substring(2);

    Blocks(String key) {
      this.key = key;
    }

    /**
     * Azure refuses an id whose length differs from that of the blob's other blocks, abandoned ones
     * included. Microsoft's library, and so Aiven's plugin, encodes the 36 characters of a UUID.
     */
    private String id(int number) {
      return Base64.getEncoder()
          .encodeToString(String.format(Locale.ROOT, "%s%06d", name, number).getBytes(US_ASCII));
    }

    @Override
    public CompletableFuture<Void> send(Part part) {
      byte[] md5 = part.md5();
      return write(
          key,
          blob ->
              blob.stageBlockWithResponse(
                  new BlockBlobStageBlockOptions(id(part.number()), body(part))
                      .setContentMd5(md5)));
    }

    /** It can be repeated after a lost answer, because a list may name committed blocks too. */
    @Override
    public CompletableFuture<Void> commit(Part last) {
      List<String> ids = IntStream.rangeClosed(1, last.number()).mapToObj(this::id).toList();
      return Attempt.then(
          send(last),
          sent ->
              write(
                  key,
                  blob ->
                      blob.commitBlockListWithResponse(new BlockBlobCommitBlockListOptions(ids))));
    }

    /**
     * No request discards blocks without also replacing or deleting the blob. Nothing can read
     * them, and Azure drops them at the blob's next write or delete, or after a week.
     */
    @Override
    public CompletableFuture<Void> abort() {
      return completedFuture(null);
    }
  }

  private static BinaryData body(Part part) {
    return BinaryData.fromListByteBuffer(part.buffers());
  }

  private CompletableFuture<Void> write(
      String key, Function<BlockBlobAsyncClient, Mono<?>> request) {
    return requests.toBlob(key, Expected.DOCUMENT, request, receipt -> null);
  }
}
