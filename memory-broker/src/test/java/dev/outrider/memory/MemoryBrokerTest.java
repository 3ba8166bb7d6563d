package dev.outrider.memory;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.BooleanSupplier;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class MemoryBrokerTest {
  private static final int PAGE = 4096;
  private final ArrayDeque<Runnable> tasks = new ArrayDeque<>();
  private final ArrayDeque<Lease> cached = new ArrayDeque<>();
  private int slabsHeld;
  private final MemoryBroker broker =
      new MemoryBroker(64 * PAGE, this::slab, tasks::add, this::reclaim);

  private Slabs.Slab slab(int bytes) {
    slabsHeld++;
    return new Slabs.Slab(ByteBuffer.allocate(bytes), () -> slabsHeld--);
  }

  private void reclaim(Priority priority, BooleanSupplier enough) {
    while (!enough.getAsBoolean() && !cached.isEmpty()) {
      cached.pop().close();
    }
  }

  @Test
  void freesItsMemoryOnlyWhenTheLastLeaseHasClosed() {
    Lease held = lease(PAGE);
    broker.close();
    assertThat(slabsHeld).isOne();

    held.close();
    assertThat(slabsHeld).isZero();
  }

  @Test
  void anOverdraftHoldsOneThingAtATimeAndItsMemoryGoesBackAfterUse() {
    assertThatThrownBy(() -> lease(100 * PAGE)).hasMessageContaining("can never fit");
    broker.overdraw(100 * PAGE);
    Lease first = lease(100 * PAGE);
    List<Reservation> second = new ArrayList<>();
    broker.reserveForDemand(100 * PAGE, second::add);
    settle();
    assertThat(second).isEmpty();

    first.close();
    settle();
    cached.add(second.get(0).allocate(100 * PAGE));
    Lease inUse = cached.peek().slice(0, 100 * PAGE);
    assertThat(broker.repay()).isFalse();

    inUse.close();
    assertThat(broker.repay()).isTrue();
    assertThat(broker.limitBytes()).isEqualTo(64 * PAGE);
    assertThat(broker.usedBytes()).isZero();
    assertThat(slabsHeld).isOne();
  }

  private void settle() {
    while (!tasks.isEmpty()) {
      tasks.poll().run();
    }
  }

  private Lease lease(int bytes) {
    List<Reservation> granted = new ArrayList<>();
    broker.reserveForDemand(bytes, granted::add);
    settle();
    try (Reservation reservation = granted.get(0)) {
      return reservation.allocate(bytes);
    }
  }

  @Test
  void grantsDemandWholeAndInOrder() {
    Lease held = lease(60 * PAGE);
    List<String> order = new ArrayList<>();
    broker.reserveForDemand(10 * PAGE, r -> order.add("large"));
    broker.reserveForDemand(PAGE, r -> order.add("small"));
    settle();
    assertThat(order).isEmpty();
    assertThat(broker.usedBytes()).isEqualTo(60 * PAGE);

    held.close();
    settle();
    assertThat(order).containsExactly("large", "small");
  }

  @Test
  void aCancelledWaiterLetsTheNextOneThrough() {
    lease(60 * PAGE);
    List<String> order = new ArrayList<>();
    MemoryBroker.Waiter large = broker.reserveForDemand(10 * PAGE, r -> order.add("large"));
    broker.reserveForDemand(PAGE, r -> order.add("small"));
    settle();
    large.cancel();
    settle();
    assertThat(order).containsExactly("small");
  }

  @Test
  void refusesPrefetchWhileAReaderWaitsOrHeadroomIsShort() {
    assertThat(broker.tryReserveForPrefetch(61 * PAGE)).isNull();
    assertThat(broker.tryReserveForPrefetch(30 * PAGE)).isNotNull();
    broker.reserveForDemand(40 * PAGE, r -> {});
    assertThat(broker.tryReserveForPrefetch(PAGE)).isNull();
  }

  @Test
  void reclaimsOnlyWhatIsNeeded() {
    for (int i = 0; i < 8; i++) {
      cached.add(lease(8 * PAGE));
    }
    lease(9 * PAGE);
    assertThat(cached).hasSize(6);
  }

  @Test
  void aPageStaysChargedUntilItsLastLeaseCloses() {
    Lease whole = lease(3 * PAGE);
    Lease straddling = whole.slice(PAGE - 1, PAGE + 1);
    whole.close();
    whole.close();
    assertThat(broker.usedBytes()).isEqualTo(2 * PAGE);
    assertThatThrownBy(whole::views).isInstanceOf(IllegalStateException.class);
    straddling.close();
    assertThat(broker.usedBytes()).isZero();
  }

  @Test
  void nothingBorrows() {
    Reservation reservation = broker.tryReserveForPrefetch(PAGE);
    assertThatThrownBy(() -> reservation.allocate(PAGE + 1))
        .isInstanceOf(IllegalStateException.class);
    assertThatThrownBy(() -> broker.reserveForDemand(64 * PAGE + 1, r -> {}))
        .isInstanceOf(IllegalArgumentException.class);
  }

  @Property(seed = "1", tries = 200)
  void slicesJoinBackIntoTheSameBytes(@ForAll long seed) {
    Random random = new Random(seed);
    byte[] bytes = new byte[random.nextInt(5 * PAGE)];
    random.nextBytes(bytes);
    Lease whole = lease(bytes.length);
    int at = 0;
    for (ByteBuffer view : whole.views()) {
      view.put(bytes, at, view.remaining());
      at += view.position();
    }
    int cut = random.nextInt(bytes.length + 1);
    Lease joined = Lease.join(List.of(whole.slice(0, cut), whole.slice(cut, bytes.length)));
    whole.close();

    ByteBuffer copy = ByteBuffer.allocate(bytes.length);
    joined.views().forEach(copy::put);
    joined.close();
    assertThat(copy.array()).isEqualTo(bytes);
    assertThat(broker.usedBytes()).isZero();
  }

  @Test
  void aSlabThatIsRefusedPartwayCostsNoPage() {
    int[] allowed = {1};
    MemoryBroker large =
        new MemoryBroker(
            16 << 20,
            bytes -> {
              if (allowed[0]-- <= 0) {
                throw new OutOfMemoryError("Cannot reserve direct buffer memory");
              }
              return slab(bytes);
            },
            tasks::add,
            this::reclaim);
    try (Reservation reservation = large.tryReserveForPrefetch(6 << 20)) {
      assertThatThrownBy(() -> reservation.allocate(6 << 20)).isInstanceOf(OutOfMemoryError.class);
    }
    assertThat(large.usedBytes()).isZero();

    large.close();
    assertThat(slabsHeld).isZero();
  }
}
