package dev.outrider.engine;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class RotaTest {
  private final Rota rota = new Rota();
  private final List<Rota.Turns> round = Stream.generate(() -> rota.new Turns()).limit(20).toList();

  @Test
  void theStreamAfterTheOneJustReadIsDueFirst() {
    round.forEach(Rota.Turns::came);
    round.get(0).came();
    assertThat(round.subList(1, 4)).extracting(Rota.Turns::dueIn).containsExactly(1L, 2L, 3L);
    assertThat(round.get(0).dueIn()).isEqualTo(20);
  }

  @Test
  void aFetchThatTakesTwoReadsIsOneTurn() {
    Rota.Turns first = round.get(0);
    first.came();
    assertThat(first.isNew()).isTrue();
    first.came();
    assertThat(first.isNew()).isFalse();
    assertThat(first.dueIn()).isEqualTo(19);
  }

  @Test
  void whenOneStreamGoesOnAloneItIsDueNextAndTheOthersMissTheirTurn() {
    round.forEach(Rota.Turns::came);
    for (int read = 0; read < 31; read++) {
      round.get(0).came();
    }
    assertThat(round.get(0).dueIn()).isOne();
    assertThat(round.subList(1, 20)).allMatch(turns -> turns.dueIn() == Rota.MISSED);
  }
}
