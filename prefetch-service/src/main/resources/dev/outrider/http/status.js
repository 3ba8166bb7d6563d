'use strict';

const SAMPLES = 60;
const RATE_SAMPLES = 3;
const LIMIT_SAMPLES = 5;
const MAX_ROWS = 100;
const MAX_TOPIC_ROWS = 20;
const MEMORY_STATES = ['consumed', 'ready', 'in_flight', 'other', 'metadata', 'free'];
// Dollars per 1,000 requests.
const PRICES = {get: 0.0004, list: 0.005};
const LIMITS = {
  store: 'The store limits replay: reads are waiting for its answers.',
  budget: 'The memory budget limits replay: with a larger prefetch.memory.budget, reads would wait less.',
  cap: 'The bandwidth cap limits replay: prefetch.bandwidth.max is holding downloads back.',
  consumers: 'The consumers limit replay: the store keeps up with what they and the broker take.',
};
const CAUSES = {
  corrupt: 'damaged',
  no_such_segment: 'missing segment',
  missing_extent: 'missing offsets',
  store_unavailable: 'store fails or is slow',
  unsupported: 'missing key or unknown format',
  too_large: 'too large for the budget',
  diverged: 'replaced by an unclean election',
  recreated: 'topic created again',
};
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

const row = (...cells) => element('tr', '', ...cells.map(cell => element('td', '', cell)));
const percent = fraction => Math.round(100 * fraction) + '%';
const perByte = (downloaded, delivered) => delivered ? (downloaded / delivered).toFixed(2) : '–';

function barPart(state, bytes, total) {
  const part = element('span', state);
  part.style.width = 100 * bytes / total + '%';
  return part;
}

function parseMetrics(page) {
  const values = {};
  for (const [, series, value] of page.matchAll(/^(?:outrider_|(?=system_cpu_usage))(.+) (\S+)$/gm)) {
    values[series] = Number(value);
  }
  return values;
}

// Returns the labels of each series of a metric.
function labelsOf(name, sample) {
  const unescaped = text => text.replace(/\\(.)/g, (all, character) => character === 'n' ? '\n' : character);
  return Object.keys(sample).filter(series => series.startsWith(name + '{')).map(series =>
    Object.fromEntries([...series.matchAll(/(\w+)="((?:[^"\\]|\\.)*)"/g)].map(([, label, value]) => [label, unescaped(value)])));
}

// Per second, between two samples. A restart of the sidecar resets its counters, and a topic's begin with its first byte.
const rate = (name, from, to) => Math.max(0, to[name] - (from[name] ?? 0)) / (to.seconds - from.seconds) || 0;
const sampleBefore = count => samples[Math.max(0, samples.length - 1 - count)];

function showInfo({version, store, bucket, prefix}) {
  const place = {filesystem: 'folder', azure: 'container'}[store] ?? 'bucket';
  byId('info').textContent = `version ${version} · store ${store} · ${place} ${bucket} · ${prefix ? 'prefix ' + prefix : 'no prefix'}`;
}

const topicAndPartition = log => log.match(/^(.*)-.{22}\/(\d+)$/s).slice(1);

function showFailures(failures) {
  byId('failing').hidden = !failures.length;
  byId('failures').replaceChildren(...failures
    .sort((a, b) => a.log.localeCompare(b.log, 'en', {numeric: true}) || a.error.localeCompare(b.error))
    .map(f => row(...topicAndPartition(f.log), CAUSES[f.error] ?? f.error, f.count, Math.round(f.lastMillisAgo / 1000) + ' s ago', f.message)));
}

function showLimit(now, failures) {
  const share = by => rate(`replay_limited_seconds_total{by="${by}"}`, sampleBefore(LIMIT_SAMPLES), now);
  const causes = ['store', 'budget', 'cap'].sort((a, b) => share(b) - share(a));
  const waiting = causes.reduce((sum, by) => sum + share(by), 0);
  const replaying = waiting + share('consumers');
  // A stray request, such as a listing for a reader at the end of a partition, is no replay.
  const idle = replaying < 0.1;
  if (idle && failures.length) {
    byId('limit').textContent = 'Reads are failing, so their consumers may be stuck.';
    byId('limit-note').textContent = 'A broker tries each of them by itself too, and logs it if that fails as well.';
    return;
  }
  byId('limit').textContent = idle ? 'Nothing is replaying.' : LIMITS[waiting > replaying / 2 ? causes[0] : 'consumers'];
  const cpu = now.system_cpu_usage >= 0 ? ` The CPUs are ${percent(now.system_cpu_usage)} busy.` : '';
  byId('limit-note').textContent =
    idle ? 'No tiered data is being read through this sidecar.' : `A read was waiting for data ${percent(waiting / replaying)} of the time.${cpu}`;
}

function showCosts(now, {store}) {
  const minute = name => rate(name, samples[0], now);
  byId('per-byte').textContent = perByte(minute('downloaded_bytes_total'), minute('delivered_bytes_total'));
  const dollars = Object.entries(PRICES).reduce(
    (sum, [operation, price]) => sum + 3600 * minute(`s3_requests_total{operation="${operation}"}`) * price / 1000, 0);
  byId('cost').textContent = '$' + dollars.toFixed(dollars > 0 && dollars < 0.1 ? 4 : 2);
  const free = store === 'filesystem';
  byId('cost-figure').hidden = free;
  byId('prices').textContent = free ? 'Bytes per byte are for the last minute.'
    : `Bytes per byte and cost are for the last minute, at the list prices of S3 Standard: $${PRICES.get} per 1,000 GETs and $${PRICES.list} per 1,000 listings.`;
}

function showTopics(now) {
  const topics = labelsOf('topic_delivered_bytes_total', now).map(({topic}) => {
    const series = ['delivered', 'downloaded'].map(name => `topic_${name}_bytes_total{topic="${topic}"}`);
    const [delivering, downloading] = series.map(name => rate(name, sampleBefore(RATE_SAMPLES), now));
    const [delivered, downloaded] = series.map(name => now[name]);
    return {topic, delivering, downloading, delivered, downloaded};
  }).filter(t => t.delivered + t.downloaded > 0);
  const shown = topics
    .sort((a, b) => b.delivering - a.delivering || b.delivered - a.delivered)
    .slice(0, MAX_TOPIC_ROWS)
    .sort((a, b) => a.topic.localeCompare(b.topic, 'en', {numeric: true}));
  byId('topic-note').textContent = !topics.length ? 'none has been read yet'
    : (shown.length < topics.length ? `the ${MAX_TOPIC_ROWS} busiest, with ` : '') + 'totals since the sidecar started';
  byId('topics').replaceChildren(...shown.map(t => row(
    t.topic, size(t.delivering) + '/s', size(t.downloading) + '/s', size(t.delivered), size(t.downloaded), perByte(t.downloaded, t.delivered))));
}

function showRates(now) {
  const before = sampleBefore(RATE_SAMPLES);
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
  byId('hit-rate').textContent = reads ? percent(hits / reads) : '–';
}

function showMemory(now) {
  const bytes = state => now[`memory_bytes{state="${state}"}`];
  byId('budget').textContent = 'budget ' + size(now.memory_budget_bytes);
  byId('memory').replaceChildren(...MEMORY_STATES.map(state => barPart(state, bytes(state), now.memory_budget_bytes)));
  byId('memory-legend').replaceChildren(
    ...MEMORY_STATES.map(state => element('li', state, `${state.replace('_', ' ')} ${size(bytes(state))}`)));
}

function showDisk(now) {
  const {disk_budget_bytes: budget, disk_used_bytes: used, disk_failures_total: failures} = now;
  byId('disk-section').hidden = !budget;
  byId('disk-budget').textContent = 'budget ' + size(budget);
  byId('disk').replaceChildren(barPart('ready', used, budget), barPart('free', budget - used, budget));
  byId('disk-text').textContent =
    `It holds ${size(used)}, and has spared ${size(now.disk_hit_bytes_total)} of downloads. ` +
    `${size(now.disk_dropped_bytes_total)} could not be written in time.` +
    (failures ? ` Failures: ${failures}; see the log.` : '');
}

function showClients(clients) {
  byId('kafka').hidden = !clients.length;
  byId('client-note').textContent = clients.length > MAX_ROWS ? `the ${MAX_ROWS} busiest of ${clients.length}` : '';
  byId('clients').replaceChildren(...clients
    .sort((a, b) => b.sentBytes - a.sentBytes)
    .slice(0, MAX_ROWS)
    .map(client => row(client.clientId, client.address, size(client.sentBytes))));
}

function showStreams(streams) {
  const shown = streams
    .sort((a, b) => b.consumedBytes - a.consumedBytes)
    .slice(0, MAX_ROWS)
    .sort((a, b) => a.log.localeCompare(b.log, 'en', {numeric: true}));
  const widest = Math.max(1, ...shown.map(s => Math.max(s.windowBytes, s.readyBytes + s.inFlightBytes)));
  byId('stream-count').textContent = streams.length;
  byId('stream-note').textContent =
    !streams.length ? 'none: nothing is being read ahead' : shown.length < streams.length ? `the ${MAX_ROWS} that have read most` : '';
  byId('streams').replaceChildren(...shown.map(stream => {
    const [topic, partition] = topicAndPartition(stream.log);
    const bar = element('div', 'bar',
      barPart('consumed', Math.min(stream.consumedBytes, widest / 2), 1.5 * widest),
      barPart('ready', stream.readyBytes, 1.5 * widest),
      barPart('in_flight', stream.inFlightBytes, 1.5 * widest));
    const readRate = stream.idleMillis > 2000 ? 'idle' : size(stream.drainBytesPerSecond) + '/s';
    return row(topic, partition, readRate, size(stream.consumedBytes), size(stream.readyBytes), size(stream.inFlightBytes), bar);
  }));
}

function showState(text) {
  byId('state').textContent = text;
  byId('state').className = text === 'ready' ? '' : 'trouble';
}

async function refresh() {
  try {
    const get = path => fetch(path, {cache: 'no-store', signal: AbortSignal.timeout(5000)}).then(answer => answer.text());
    const [metrics, streams, readiness, failed, clients] = await Promise.all(['metrics', 'streams', 'readyz', 'failures', 'clients'].map(get));
    const failures = JSON.parse(failed);
    const now = {...parseMetrics(metrics), seconds: performance.now() / 1000};
    samples.push(now);
    samples.splice(0, samples.length - SAMPLES - 1);
    const [info] = labelsOf('info', now);
    showInfo(info);
    showFailures(failures);
    showLimit(now, failures);
    showRates(now);
    showCosts(now, info);
    showTopics(now);
    showMemory(now);
    showDisk(now);
    showClients(JSON.parse(clients));
    showStreams(JSON.parse(streams));
    showState(readiness.split('\n')[0]);
  } catch (failure) {
    showState('the sidecar does not answer; these figures are old');
  }
  setTimeout(refresh, 1000);
}

refresh();
