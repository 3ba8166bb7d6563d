'use strict';

const SAMPLES = 60;
const RATE_SAMPLES = 3;
const MAX_ROWS = 100;
const MEMORY_STATES = ['consumed', 'ready', 'in_flight', 'other', 'metadata', 'free'];
const samples = [];

const byId = id => document.getElementById(id);

// Everything from the server goes in as text, never as markup.
function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

function size(bytes) {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(1, bytes)) / 10));
  return (bytes / 1024 ** power).toFixed(power ? 1 : 0) + ' ' + ['B', 'KiB', 'MiB', 'GiB', 'TiB'][power];
}

function barPart(state, bytes, total) {
  const part = element('span', state);
  part.style.width = 100 * bytes / total + '%';
  return part;
}

function parseMetrics(page) {
  const values = {};
  for (const [, series, value] of page.matchAll(/^outrider_(\S+) (\S+)$/gm)) {
    values[series] = Number(value);
  }
  return values;
}

// Per second, between two samples. A restart of the sidecar resets its counters.
const rate = (name, from, to) => Math.max(0, to[name] - from[name]) / (to.seconds - from.seconds) || 0;

function showRates(now) {
  const before = samples[Math.max(0, samples.length - 1 - RATE_SAMPLES)];
  const steps = name => samples.slice(1).map((to, i) => rate(name + '_bytes_total', samples[i], to));
  const peak = Math.max(0, ...steps('delivered'), ...steps('downloaded'));
  for (const name of ['delivered', 'downloaded']) {
    byId(name).textContent = size(rate(name + '_bytes_total', before, now)) + '/s';
    const points = steps(name).map((value, i, all) => `${SAMPLES - all.length + i},${100 - 100 * value / (peak || 1)}`);
    byId(name + '-line').setAttribute('points', points.join(' '));
  }
  byId('peak').textContent = `last minute, peak ${size(peak)}/s`;
  const hits = rate('reads_total{result="hit"}', before, now);
  const reads = hits + rate('reads_total{result="miss"}', before, now);
  byId('hit-rate').textContent = reads ? Math.round(100 * hits / reads) + '%' : '–';
}

function showMemory(now) {
  const bytes = state => now[`memory_bytes{state="${state}"}`];
  byId('budget').textContent = 'budget ' + size(now.memory_budget_bytes);
  byId('memory').replaceChildren(...MEMORY_STATES.map(state => barPart(state, bytes(state), now.memory_budget_bytes)));
  byId('memory-legend').replaceChildren(
    ...MEMORY_STATES.map(state => element('li', state, `${state.replace('_', ' ')} ${size(bytes(state))}`)));
}

function showStreams(streams) {
  const shown = streams
    .sort((a, b) => b.consumedBytes - a.consumedBytes)
    .slice(0, MAX_ROWS)
    .sort((a, b) => a.log.localeCompare(b.log, 'en', {numeric: true}));
  const widest = Math.max(1, ...shown.map(s => Math.max(s.windowBytes, s.readyBytes + s.inFlightBytes)));
  byId('stream-count').textContent = streams.length;
  byId('stream-note').textContent =
    !streams.length ? 'none: nobody is reading tiered data' : shown.length < streams.length ? `the ${MAX_ROWS} that have read most` : '';
  byId('streams').replaceChildren(...shown.map(stream => {
    const [, topic, partition] = stream.log.match(/^(.*)-.{22}\/(\d+)$/s);
    const bar = element('div', 'bar',
      barPart('consumed', Math.min(stream.consumedBytes, widest / 2), 1.5 * widest),
      barPart('ready', stream.readyBytes, 1.5 * widest),
      barPart('in_flight', stream.inFlightBytes, 1.5 * widest));
    const readRate = stream.idleMillis > 2000 ? 'idle' : size(stream.drainBytesPerSecond) + '/s';
    const cells = [topic, partition, readRate, size(stream.consumedBytes), size(stream.readyBytes), size(stream.inFlightBytes), bar];
    return element('tr', '', ...cells.map(cell => element('td', '', cell)));
  }));
}

function showState(text) {
  byId('state').textContent = text;
  byId('state').className = text === 'ready' ? '' : 'trouble';
}

async function refresh() {
  try {
    const get = path => fetch(path, {cache: 'no-store', signal: AbortSignal.timeout(5000)}).then(answer => answer.text());
    const [metrics, streams, readiness] = await Promise.all(['metrics', 'streams', 'readyz'].map(get));
    const now = {...parseMetrics(metrics), seconds: performance.now() / 1000};
    samples.push(now);
    samples.splice(0, samples.length - SAMPLES - 1);
    showRates(now);
    showMemory(now);
    showStreams(JSON.parse(streams));
    showState(readiness.split('\n')[0]);
  } catch (failure) {
    showState('the sidecar does not answer; these figures are old');
  }
  setTimeout(refresh, 1000);
}

refresh();
