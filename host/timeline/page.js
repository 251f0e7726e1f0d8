// Draws the timeline that page.c packs. A track's spans are sorted and do not overlap, so a frame
// costs a binary search for each pixel of each visible track, however many spans there are.
(() => {
  "use strict";
  const data = JSON.parse(document.getElementById("timeline-data").textContent);
  const canvas = document.querySelector("#timeline-view canvas");
  const tip = document.getElementById("timeline-tip");
  const context = canvas.getContext("2d");
  const LABELS = 190, AXIS = 22, ROW = 20, PLOT = 44, FIELDS = 5, SHORTEST_VIEW = 50;
  const isLaunch = data.names.map(([kind]) => kind === "kernel" || kind === "disturbed");
  const whole = Math.max(data.end, SHORTEST_VIEW);
  let view = { from: 0, to: whole }, width = 1, theme = {}, queued = false;

  function unpack(text) {
    const bytes = atob(text);
    let numbers = 0;
    for (let i = 0; i < bytes.length; i++) numbers += bytes.charCodeAt(i) < 128;
    const count = numbers / FIELDS, column = () => new Float64Array(count);
    const spans = {
      count, begin: column(), end: column(), detail: column(),
      name: new Uint32Array(count), merged: new Uint32Array(count),
      busyBefore: new Float64Array(count + 1),
    };
    let at = 0, time = 0;
    const next = () => {
      let value = 0;
      for (let scale = 1; ; scale *= 128) {
        const byte = bytes.charCodeAt(at++);
        value += (byte & 127) * scale;
        if (byte < 128) return value;
      }
    };
    for (let i = 0; i < count; i++) {
      spans.begin[i] = time += next();
      spans.end[i] = time += next();
      spans.name[i] = next();
      spans.merged[i] = next();
      spans.detail[i] = next();
      spans.busyBefore[i + 1] = spans.busyBefore[i] + spans.end[i] - spans.begin[i];
    }
    return spans;
  }

  // The first index from `low` on whose value is above `time`.
  function firstAbove(values, time, low = 0) {
    for (let high = values.length; low < high;) {
      const middle = (low + high) >>> 1;
      if (values[middle] > time) high = middle;
      else low = middle + 1;
    }
    return low;
  }

  function curve(times, values, unit) {
    let low = Infinity, high = -Infinity;
    for (const value of values) {
      if (value < low) low = value;
      if (value > high) high = value;
    }
    return { times, values, low, high, unit };
  }

  // The signal behind the phases: the logarithm of each launch's duration.
  function launchSignal(spans) {
    const times = [], values = [];
    for (let i = 0; i < spans.count; i++) {
      if (!isLaunch[spans.name[i]]) continue;
      times.push(spans.begin[i]);
      values.push(Math.log(1 + (spans.end[i] - spans.begin[i]) / spans.merged[i]));
    }
    return times.length > 1 && curve(Float64Array.from(times), Float64Array.from(values), null);
  }

  function layOut() {
    const rows = [];
    data.processes.forEach((label, process) => {
      const tracks = data.tracks.filter((track) => track.process === process);
      tracks.sort((a, b) => a.section - b.section ||
        a.label.localeCompare(b.label, "en", { numeric: true }));
      if (tracks.length && data.processes.length > 1) rows.push({ label, heading: true });
      for (const { label, spans, points, unit } of tracks) {
        if (points) {
          const column = (odd) => Float64Array.from(
            points.filter((_, i) => i % 2 === odd), (value) => value ?? NaN);
          rows.push({ label, curve: curve(column(0), column(1), unit) });
          continue;
        }
        rows.push({ label, spans: unpack(spans) });
        const signal = launchSignal(rows.at(-1).spans);
        if (signal) rows.push({ label: "launch duration", curve: signal, faint: true });
      }
    });
    let top = AXIS;
    for (const row of rows) {
      row.top = top;
      top += row.height = row.curve ? PLOT : ROW;
    }
    return rows;
  }

  function colourOf([kind, name]) {
    let hash = 0;
    for (const character of name) hash = (hash * 31 + character.codePointAt(0)) % 9973;
    const hue = hash * 47 % 360;
    return {
      kernel: `hsl(${90 + hue % 200} 55% 62%)`, disturbed: `hsl(${90 + hue % 200} 22% 66%)`,
      transfer: `hsl(${25 + hue % 25} 85% 64%)`, call: `hsl(${205 + hue % 30} 32% ${62 + hue % 14}%)`,
      range: `hsl(${hue} 45% 74%)`, phase: `hsl(${hue} 55% 72%)`, failed: "#e5484d",
      cltrail: "#e78fb3",
    }[kind] ?? "#aab";
  }

  const rows = layOut(), colours = data.names.map(colourOf);
  const height = rows.length ? rows.at(-1).top + rows.at(-1).height + 2 : AXIS;
  const perPixel = () => (view.to - view.from) / (width - LABELS);
  const xOf = (time) => LABELS + (time - view.from) / perPixel();
  const timeAt = (x) => view.from + (x - LABELS) * perPixel();

  function duration(ns, digits = 3) {
    const [scale, unit] = [[1e9, "s"], [1e6, "ms"], [1e3, "µs"]].find(([s]) => ns >= s) ?? [1, "ns"];
    return `${+(ns / scale).toPrecision(digits)} ${unit}`;
  }

  function fittedText(text, x, y, room) {
    const characters = Math.floor(room / 6.2);
    context.fillText(text.length > characters ? text.slice(0, characters - 1) + "…" : text, x, y);
  }

  function drawAxis() {
    const rough = perPixel() * 130, power = 10 ** Math.floor(Math.log10(rough));
    const step = Math.max(1, [1, 2, 5, 10].find((factor) => factor * power >= rough) * power);
    for (let time = Math.ceil(view.from / step) * step; time <= view.to; time += step) {
      context.fillStyle = theme.line;
      context.fillRect(Math.round(xOf(time)), 0, 1, height);
      context.fillStyle = theme.muted;
      context.fillText(duration(time, 15), xOf(time) + 4, AXIS / 2);
    }
  }

  // Where spans are narrower than a pixel, a column's height shows how busy the track was.
  function drawSpans({ spans, top }) {
    const step = perPixel(), bottom = top + ROW - 2, full = ROW - 4;
    let i = firstAbove(spans.end, view.from - 1);
    while (i < spans.count && spans.begin[i] < view.to) {
      const left = Math.max(LABELS, xOf(spans.begin[i]));
      const right = Math.min(width, xOf(spans.end[i]));
      context.fillStyle = colours[spans.name[i]];
      if (right - left >= 1.5) {
        context.fillRect(left, bottom - full, right - left - (right - left > 4 ? 1 : 0), full);
        context.fillStyle = "#111";
        if (right - left > 30) {
          fittedText(data.names[spans.name[i]][1], left + 3, top + ROW / 2, right - left - 5);
        }
        i++;
        continue;
      }
      const x = Math.floor(left), past = Math.max(i + 1, firstAbove(spans.end, timeAt(x + 1), i));
      const busy = (spans.busyBefore[past] - spans.busyBefore[i]) / step;
      const column = full * Math.min(1, past - i > 2 ? 0.3 + 0.7 * busy : 1);
      context.fillRect(x, bottom - column, 1, column);
      i = past;
    }
  }

  // A value holds until the next; a column spans the values sampled in its pixel.
  function drawCurve({ curve: { times, values, low, high, unit }, top }) {
    const floor = unit === null ? low : Math.min(low, 0);
    const yOf = (value) => top + PLOT - 5 - (value - floor) / (high - floor || 1) * (PLOT - 10);
    context.fillStyle = theme.accent;
    let i = firstAbove(times, view.from);
    for (let x = LABELS; x < width && (i < times.length || unit !== null); x++) {
      const past = firstAbove(times, timeAt(x + 1), i), stride = Math.ceil((past - i + 1) / 24) | 1;
      let least = Infinity, most = -Infinity;
      for (let at = Math.max(i - 1, 0); at < past; at += stride) {
        if (values[at] < least) least = values[at];
        if (values[at] > most) most = values[at];
      }
      if (least <= most) context.fillRect(x, yOf(most), 1, yOf(least) - yOf(most) + 1.5);
      i = past;
    }
  }

  function valueText({ unit }, value) {
    if (!Number.isFinite(value)) return "missing";
    if (unit === "") return value ? "throttled" : "none";
    return unit === null ? duration(Math.exp(value) - 1) : `${+value.toPrecision(4)} ${unit}`;
  }

  function draw() {
    queued = false;
    context.clearRect(0, 0, width, height);
    context.font = "11px system-ui, sans-serif";
    context.textBaseline = "middle";
    drawAxis();
    const above = -canvas.getBoundingClientRect().top, isTall = height > 2 * innerHeight;
    for (const row of rows) {
      if (isTall && (row.top < above - innerHeight || row.top > above + 2 * innerHeight)) continue;
      if (row.spans) drawSpans(row);
      if (row.curve) drawCurve(row);
      context.fillStyle = row.faint ? theme.muted : row.heading ? theme.accent : theme.fg;
      fittedText(row.label, row.heading ? 4 : 10, row.top + ROW / 2, row.heading ? width : LABELS - 14);
      if (!row.curve) continue;
      const { low, high } = row.curve;
      context.fillStyle = theme.muted;
      const ends = new Set([low, high].map((value) => valueText(row.curve, value)));
      context.fillText([...ends].join(" to "), 10, row.top + 26);
    }
  }

  function redraw() {
    if (!queued) requestAnimationFrame(draw);
    queued = true;
  }

  function show(from, to) {
    const length = Math.min(Math.max(to - from, SHORTEST_VIEW), whole);
    from = Math.min(Math.max(from, 0), whole - length);
    view = { from, to: from + length };
    redraw();
  }

  function zoom(factor, x) {
    const time = timeAt(Math.max(x, LABELS));
    if ((view.to - view.from) * factor < SHORTEST_VIEW) return;
    show(time - (time - view.from) * factor, time + (view.to - time) * factor);
  }

  const move = (pixels) => show(view.from + pixels * perPixel(), view.to + pixels * perPixel());

  function spanAt(row, x) {
    if (!row?.spans || x < LABELS) return -1;
    const i = firstAbove(row.spans.end, timeAt(x - 2));
    const exact = firstAbove(row.spans.end, timeAt(x), i);
    if (row.spans.begin[exact] <= timeAt(x)) return exact;
    return row.spans.begin[i] <= timeAt(x + 2) ? i : -1;
  }

  const rowAt = (y) => rows.find((row) => y >= row.top && y < row.top + row.height);

  function describe(row, x) {
    if (!row || x < LABELS) return row?.label;
    if (row.curve) {
      return valueText(row.curve, row.curve.values[firstAbove(row.curve.times, timeAt(x)) - 1]);
    }
    const i = spanAt(row, x);
    if (i < 0) return null;
    const { begin, end, name, merged, detail } = row.spans, [kind, text] = data.names[name[i]];
    const lines = [text, `${duration(end[i] - begin[i])}, from ${duration(begin[i], 12)}`];
    if (merged[i] > 1) lines.push(`${merged[i]} in a row, named after the longest`);
    else if (kind === "transfer" && end[i] > begin[i]) {
      lines.push(`${detail[i]} bytes, ${+(detail[i] / (end[i] - begin[i])).toPrecision(3)} GB/s`);
    } else if (kind !== "transfer" && detail[i]) lines.push(`launch ${detail[i] - 1}`);
    if (kind === "disturbed" || kind === "failed") lines.push(kind);
    return lines.join("\n");
  }

  function resize() {
    const style = getComputedStyle(canvas);
    const scale = Math.min(devicePixelRatio, 16000 / height);
    for (const name of ["fg", "muted", "line", "accent"]) {
      theme[name] = style.getPropertyValue(`--${name}`);
    }
    width = Math.max(canvas.clientWidth, LABELS + 50);
    canvas.style.height = `${height}px`;
    canvas.width = width * scale;
    canvas.height = height * scale;
    context.scale(scale, scale);
    draw();
  }

  let dragX = null;
  canvas.addEventListener("wheel", (event) => {
    if (event.ctrlKey || event.metaKey || document.activeElement === canvas && !event.deltaX) {
      zoom(Math.exp(Math.max(-60, Math.min(60, event.deltaY)) / 150), event.offsetX);
    } else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) move(event.deltaX);
    else return;
    event.preventDefault();
  }, { passive: false });
  canvas.addEventListener("pointerdown", (event) => {
    dragX = event.clientX;
    canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener("lostpointercapture", () => { dragX = null; });
  canvas.addEventListener("pointerleave", () => { tip.hidden = true; });
  canvas.addEventListener("pointermove", (event) => {
    const text = dragX === null && describe(rowAt(event.offsetY), event.offsetX);
    if (dragX !== null) move(dragX - (dragX = event.clientX));
    tip.hidden = !text;
    tip.textContent = text || "";
    tip.style.left = `${Math.max(0, Math.min(event.offsetX + 12, width - tip.offsetWidth))}px`;
    tip.style.top = `${event.offsetY + 16}px`;
  });
  canvas.addEventListener("dblclick", (event) => {
    const row = rowAt(event.offsetY), i = spanAt(row, event.offsetX);
    if (i < 0) return show(0, whole);
    const margin = (row.spans.end[i] - row.spans.begin[i]) / 10;
    show(row.spans.begin[i] - margin, row.spans.end[i] + margin);
  });
  canvas.addEventListener("keydown", (event) => {
    const middle = (LABELS + width) / 2;
    const action = {
      "+": () => zoom(0.5, middle), "=": () => zoom(0.5, middle), "-": () => zoom(2, middle),
      ArrowLeft: () => move(-width / 5), ArrowRight: () => move(width / 5), Home: () => show(0, whole),
    }[event.key];
    if (!action || event.ctrlKey || event.metaKey) return;
    action();
    event.preventDefault();
  });
  addEventListener("scroll", redraw, { passive: true });
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", resize);
  new ResizeObserver(resize).observe(canvas.parentElement);
  if (data.incomplete) {
    document.getElementById("timeline-help").append(
      " Some tracks are left out; the Perfetto export has them all.");
  }
  resize();

  // For scripts that drive the page.
  canvas.timeline = { rows, draw, view: () => view };
})();
