package dev.outrider.kafka.metrics;

import dev.outrider.store.Attempt;
import dev.outrider.store.ObjectWriter;
import dev.outrider.store.Part;
import dev.outrider.store.RangeSink;
import dev.outrider.store.Store;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Counts each attempt at a request to the store, so a retry or a hedge counts by itself. */
public final class CountedStore implements Store {
  private final Store store;
  private final StoreRequests gets = new StoreRequests("get");
  private final StoreRequests lists = new StoreRequests("list");
  private final StoreRequests puts = new StoreRequests("put");
  private final StoreRequests begins = new StoreRequests("begin_upload");
  private final StoreRequests parts = new StoreRequests("upload_part");
  private final StoreRequests commits = new StoreRequests("complete_upload");
  private final StoreRequests aborts = new StoreRequests("abort_upload");
  private final StoreRequests deletes = new StoreRequests("delete");

  public CountedStore(Store store) {
    this.store = store;
  }

  List<Bean> beans() {
    return Stream.of(gets, lists, puts, begins, parts, commits, aborts, deletes)
        .map(StoreRequests::bean)
        .toList();
  }

  @Override
  public CompletableFuture<RangeSink> read(String key, long position, RangeSink sink) {
    return gets.count(store.read(key, position, sink));
  }

  @Override
  public CompletableFuture<byte[]> readAll(String key, int maxBytes) {
    return gets.count(store.readAll(key, maxBytes));
  }

  @Override
  public CompletableFuture<Page> list(String prefix, String startAfter, @Nullable String token) {
    return lists.count(store.list(prefix, startAfter, token));
  }

  @Override
  public ObjectWriter writer() {
    return new CountedWriter(store.writer());
  }

  @Override
  public void close() {
    store.close();
  }

  private final class CountedWriter implements ObjectWriter {
    private final ObjectWriter writer;

    CountedWriter(ObjectWriter writer) {
      this.writer = writer;
    }

    @Override
    public int partBytes() {
      return writer.partBytes();
    }

    @Override
    public CompletableFuture<Void> put(String key, Part whole) {
      return puts.count(writer.put(key, whole));
    }

    @Override
    public CompletableFuture<ObjectWriter.Upload> begin(String key) {
      return Attempt.map(begins.count(writer.begin(key)), CountedUpload::new);
    }

    @Override
    public CompletableFuture<Void> delete(String key) {
      return deletes.count(writer.delete(key));
    }
  }

  private final class CountedUpload implements ObjectWriter.Upload {
    private final ObjectWriter.Upload upload;

    CountedUpload(ObjectWriter.Upload upload) {
      this.upload = upload;
    }

    @Override
    public CompletableFuture<Void> send(Part part) {
      return parts.count(upload.send(part));
    }

    @Override
    public CompletableFuture<Void> commit(Part last) {
      return commits.count(upload.commit(last));
    }

    @Override
    public CompletableFuture<Void> abort() {
      return aborts.count(upload.abort());
    }
  }
}
