// Draws the report from its JSON. Text from the trace only ever becomes text nodes.
(() => {
  "use strict";
  const data = JSON.parse(document.getElementById("report-data").textContent);
  const FINDINGS_SHOWN = 3;
  const READ_COLOUR = [43, 123, 234], WRITE_COLOUR = [236, 106, 19];
  const HEAT_COLOURS = [[255, 237, 196], [245, 150, 58], [160, 22, 34]];

  // `name` is a tag, then classes after dots.
  function element(name, ...children) {
    const [tag, ...classes] = name.split(".");
    const node = document.createElement(tag);
    node.classList.add(...classes);
    for (const child of children.flat(2)) if (child || child === 0) node.append(child);
    return node;
  }

  function link(text, action) {
    const node = element("a", text);
    node.href = "#";
    node.onclick = (event) => {
      event.preventDefault();
      action();
    };
    return node;
  }

  const withCode = (text) =>
    text.split("`").map((part, index) => (index % 2 ? element("code", part) : part));
  const decimal = (value) => String(+value.toFixed(value >= 10 ? 0 : value >= 1 ? 1 : 2));
  const percent = (share) => (share > 0 && share < 0.001 ? "<0.1" : decimal(share * 100)) + "%";
  const place = (at) => `${at.file.split("/").pop()}:${at.line}`;

  function scaled(value, base, units) {
    let unit = 0;
    for (; Math.abs(value) >= base && unit < units.length - 1; unit++) value /= base;
    return `${decimal(value)} ${units[unit]}`;
  }
  const count = (value) =>
    value < 1e6 ? value.toLocaleString("en") : scaled(value / 1e6, 1000, ["M", "G", "T", "P"]);
  const bytes = (value) => scaled(value, 1024, ["B", "KiB", "MiB", "GiB", "TiB", "PiB"]);
  const time = (value) => scaled(value, 1000, ["ns", "\u00b5s", "ms", "s"]);
  const times = (value) => `${value < 1000 ? decimal(value) : count(Math.round(value))}\u00d7`;

  // A column has a title, a value to sort by, and perhaps `show` and `hint`. Numbers align right.
  function sortableTable(rows, columns, firstSort) {
    const body = element("tbody");
    const cell = (tag, column, content) => element(column.text ? tag : `${tag}.n`, content);
    const lines = new Map(rows.map((row) => [row, element("tr", columns.map((column) => {
      const value = column.value(row);
      const known = value !== undefined && value !== null && !Number.isNaN(value);
      return cell("td", column, known && (column.show ? column.show(value, row) : value));
    }))]));
    const heads = columns.map((column, index) => {
      const button = element("button", column.title);
      button.title = column.hint || "";
      button.onclick = () => sort(index);
      return cell("th", column, button);
    });
    function sort(index) {
      const { value, text } = columns[index], was = heads[index].getAttribute("aria-sort");
      const ascending = was ? was === "descending" : Boolean(text);
      heads.forEach((head) => head.removeAttribute("aria-sort"));
      heads[index].setAttribute("aria-sort", ascending ? "ascending" : "descending");
      const order = text ? (a, b) => value(a).localeCompare(value(b), "en", { numeric: true })
                         : (a, b) => (value(a) || 0) - (value(b) || 0);
      for (const row of [...rows].sort((a, b) => (ascending ? order(a, b) : order(b, a))))
        body.append(lines.get(row));
    }
    sort(firstSort);
    const table = element("table", element("thead", element("tr", heads)), body);
    return { node: element("div.scroll", table), lines };
  }

  function figure(title, caption, columns, rows, colourAt, describe) {
    const canvas = element("canvas"), label = element("figcaption", caption);
    canvas.width = columns;
    canvas.height = rows;
    const context = canvas.getContext("2d"), image = context.createImageData(columns, rows);
    for (let cell = 0; cell < columns * rows; cell++) image.data.set(colourAt(cell), cell * 4);
    context.putImageData(image, 0, 0);
    canvas.onmousemove = ({ offsetX, offsetY }) => {
      const within = (share, size) => Math.max(Math.min(Math.floor(share * size), size - 1), 0);
      label.textContent = describe(within(offsetX / canvas.clientWidth, columns),
                                   within(offsetY / canvas.clientHeight, rows));
    };
    canvas.onmouseleave = () => (label.textContent = caption);
    return element("figure", element("b", title), canvas, label);
  }

  const blend = (from, to, share) => from.map((value, at) => value + (to[at] - value) * share);

  function heatMap(picture) {
    const known = picture.events.filter((events) => events >= 0);
    const least = Math.min(...known), most = Math.max(...known);
    const colourAt = (cell) => {
      if (picture.events[cell] < 0) return [0, 0, 0, 0];
      const heat = least === most ? 0.6 : (2 * picture.events[cell]) / most;
      const step = heat < 1 ? 0 : 1;
      return [...blend(HEAT_COLOURS[step], HEAT_COLOURS[step + 1], heat - step), 255];
    };
    const range = least === most ? `Each makes ${count(most)} events.`
                                 : `From ${count(least)} to ${count(most)} events (darkest).`;
    const part = known.length < picture.groups
      ? ` ${count(known.length)} of ${count(picture.groups)} shown.` : "";
    return figure("Work-groups", range + part, picture.columns, picture.rows, colourAt, (x, y) => {
      const cell = y * picture.columns + x;
      return picture.events[cell] < 0 ? ""
        : `Group ${picture.cell_groups[cell]}: ${count(picture.events[cell])} events`;
    });
  }

  function accessPlot(title, plot, across, total) {
    const colourAt = (cell) => {
      const reads = Number(plot.reads[cell] || 0), writes = Number(plot.writes[cell] || 0);
      if (!reads && !writes) return [0, 0, 0, 0];
      return [...blend(READ_COLOUR, WRITE_COLOUR, writes / (reads + writes)),
              80 + 25 * Math.max(reads, writes)];
    };
    const span = plot.highest - plot.lowest;
    const caption = `${count(total)} ${across}s across, ${bytes(span)} down`;
    return figure(title, caption, plot.columns, plot.rows, colourAt, (x, y) =>
      `Near ${across} ${Math.floor((x * total) / plot.columns)}, ` +
      `byte ${Math.floor(plot.lowest + (y * span) / plot.rows)}`);
  }

  function pictures(kernel) {
    const picture = kernel.picture;
    if (!picture)
      return element("p.muted", "Only the costliest kernels have pictures; --kernel picks others.");
    const plots = picture.objects.map(({ name, by_group, by_lane }) => [
      by_group && accessPlot([element("code", name), " by work-group"], by_group, "work-group",
                             picture.groups),
      by_lane && accessPlot([element("code", name), ` in group ${picture.group}`], by_lane,
                            "work-item", picture.items),
    ]);
    return [
      element("h3", `Launch ${picture.launch} `, element("span.muted", "Who touches which bytes: ",
        element("span.reads", "\u25a0 loads"), " ", element("span.writes", "\u25a0 stores"))),
      element("div.pictures", heatMap(picture), plots),
    ];
  }

  const moved = (site) => site.sectors ?? site.bank_passes;
  const ideal = (site) => site.ideal_sectors ?? site.ideal_bank_passes;
  const siteName = (site) => `${site.kind === "branch" ? site.form : site.kind} ${site.object}`.trim();

  function byLine(items) {
    const groups = new Map();
    for (const item of items) {
      const key = `${item.line} ${item.file}`;
      if (!groups.has(key)) groups.set(key, []);
      groups.get(key).push(item);
    }
    return groups;
  }

  function sourceLine(kernel, line, text, sites, findings) {
    const share = sites.reduce((sum, site) => sum + site.cost, 0) / (kernel.cost || 1);
    const cost = element("td.n.cost", share > 0 && percent(share));
    cost.style.setProperty("--share", `${share * 100}%`);
    const notes = new Map();
    for (const site of sites.filter((each) => each.pattern)) {
      const note = `${siteName(site)}: ${site.pattern}`;
      notes.set(note, notes.get(note) || findings.some((finding) => finding.site === site.site));
    }
    return element(findings.length ? "tr.flagged" : "tr", cost, element("td.n.muted", line),
      element("td.text", text), element("td.notes", [...notes].slice(0, 4).map(([note, bad]) =>
        element(bad ? "div.bad" : "div.muted", note))));
  }

  function annotatedSource(kernel, findings, rows) {
    const sites = byLine(kernel.sites), flagged = byLine(findings), table = element("table");
    for (const [file, lines] of Object.entries(kernel.sources)) {
      let previous = -1;
      for (const [number, text] of Object.entries(lines)) {
        if (Number(number) !== previous + 1) {
          const gap = element("td", previous < 0 ? file : "\u22ee");
          gap.colSpan = 4;
          table.append(element("tr.gap", gap));
        }
        previous = Number(number);
        const key = `${number} ${file}`;
        rows.set(key, sourceLine(kernel, number, text, sites.get(key) || [], flagged.get(key) || []));
        table.append(rows.get(key));
      }
    }
    return element("div.source.scroll", table);
  }

  function siteTable(kernel) {
    const perRequest = (value) => (site) => value(site) / site.requests;
    const marked = (text, bad) => (bad ? element("b.bad", text) : text);
    return sortableTable(kernel.sites, [
      { title: "Cost", value: (site) => site.cost / (kernel.cost || 1), show: percent },
      { title: "Line", text: true,
        value: (site) => (site.file === kernel.file ? String(site.line) : place(site)),
        show: (text, site) => link(text, () => showLine(kernel, site)) },
      { title: "Site", text: true, value: siteName, show: (name) => element("span.whole", name) },
      { title: "Expression", text: true, value: (site) => site.text,
        show: (text) => element("code", text.length > 48 ? `${text.slice(0, 45)}\u2026` : text) },
      { title: "Space", text: true, value: (site) => site.space },
      { title: "Count", value: (site) => site.count, show: count },
      { title: "Lanes", hint: "Active lanes in a request", value: (site) => site.active_lanes,
        show: (lanes) => marked(decimal(lanes), lanes < data.model.lanes / 4) },
      { title: "Moved", hint: "Sectors or bank passes in a request", value: perRequest(moved),
        show: (value, site) => marked(decimal(value), moved(site) >= 2 * ideal(site)) },
      { title: "Ideal", hint: "The least that could carry the same bytes",
        value: perRequest(ideal), show: decimal },
      { title: "Reuse", hint: "Bytes requested over distinct bytes",
        value: (site) => site.bytes / site.unique_bytes, show: times },
      { title: "Item", hint: "The busiest work-item of a group over the mean",
        value: (site) => site.item_imbalance, show: times },
      { title: "Group", hint: "The busiest work-group of a launch over the mean",
        value: (site) => site.group_imbalance, show: times },
      { title: "Pattern", text: true, value: (site) => site.pattern },
    ], 0).node;
  }

  function tiles(kernel) {
    const about = kernel.unique_bytes_estimated ? "~" : "";
    return element("div.tiles", [
      [kernel.time_ns === null ? "unknown" : time(kernel.time_ns),
       kernel.time_disturbed ? "time, disturbed" : "time"],
      [count(kernel.accesses), "accesses"],
      [`${decimal(kernel.active_lanes)} of ${data.model.lanes}`, "lanes active"],
      [times(kernel.sectors / kernel.ideal_sectors || 1), "the ideal traffic"],
      [about + times(kernel.bytes / kernel.unique_bytes || 1), "requested / distinct"],
      [about + bytes(kernel.footprint_bytes), "footprint"],
      [decimal(kernel.arithmetic_intensity), "flop a byte"],
      [`${decimal(kernel.address_entropy)} / ${decimal(kernel.branch_entropy)}`,
       "entropy: address / branch"],
    ].map(([value, label]) => element("div.tile", element("b", value), element("span", label))));
  }

  const kernelSection = element("section");
  const sourceRows = new Map();
  let kernelRows = new Map();

  function showKernel(kernel) {
    const findings = data.findings.filter((finding) => data.kernels[finding.kernel_index] === kernel);
    const shape = `${kernel.global_size.join("\u00d7")} in groups of ${kernel.local_size.join("\u00d7")}`;
    const launches = kernel.launches === 1 ? "1 launch," : `${count(kernel.launches)} launches, the largest`;
    sourceRows.clear();
    kernelRows.forEach((row, each) => row.classList.toggle("chosen", each === kernel));
    kernelSection.replaceChildren(element("div",
      element("h2", kernel.name, " ", element("span.muted", `${launches} ${shape}`)),
      kernel.coverage_note && element("p.warn", `Figures are ${kernel.coverage_note}.`),
      kernel.unseen && element("p.warn", `Not seen: ${kernel.unseen}`),
      tiles(kernel),
      element("h3", "Source"), annotatedSource(kernel, findings, sourceRows),
      pictures(kernel),
      element("h3", "Sites"), siteTable(kernel)));
    const worst = findings[0] || kernel.sites.reduce((a, b) => (b.cost > a.cost ? b : a), { cost: 0 });
    const row = sourceRows.get(`${worst.line} ${worst.file}`), box = row?.closest(".scroll");
    if (row) box.scrollTop = row.offsetTop - box.clientHeight / 3;
  }

  function showLine(kernel, at) {
    showKernel(kernel);
    const row = sourceRows.get(`${at.line} ${at.file}`);
    row?.classList.add("sought");
    (row || kernelSection).scrollIntoView({ block: "center" });
  }

  function findingCard(finding) {
    return element("div.finding",
      element("div.share", percent(finding.share), element("small", "of the kernel's cost")),
      element("div",
        element("b", finding.title[0].toUpperCase() + finding.title.slice(1)), " at ",
        link(place(finding), () => showLine(data.kernels[finding.kernel_index], finding)),
        " in ", finding.kernel,
        finding.source && element("code.quote", finding.source),
        element("p", withCode(finding.message)),
        element("p", element("b.good", "Try: "), withCode(finding.advice)),
        element("p.muted", element("code", finding.command))));
  }

  function findingSection() {
    const cards = data.findings.map(findingCard), rest = cards.splice(FINDINGS_SHOWN);
    if (!cards.length)
      return element("section", element("h2.good", "No site wastes much under this model"));
    return element("section", element("h2", "Worst sites, by total waste"), cards,
      rest.length > 0 && element("details", element("summary", `${rest.length} more`), rest));
  }

  function kernelList() {
    const cost = data.kernels.reduce((sum, kernel) => sum + kernel.cost, 0) || 1;
    const table = sortableTable(data.kernels, [
      { title: "Cost", value: (kernel) => kernel.cost / cost, show: percent },
      { title: "Kernel", text: true, value: (kernel) => kernel.name,
        show: (name, kernel) => link(name, () => showKernel(kernel)) },
      { title: "Launches", value: (kernel) => kernel.launches, show: count },
      { title: "Time", value: (kernel) => kernel.time_ns, show: time },
      { title: "Accesses", value: (kernel) => kernel.accesses, show: count },
      { title: "Lanes", value: (kernel) => kernel.active_lanes, show: decimal },
      { title: "Traffic / ideal", value: (kernel) => kernel.sectors / kernel.ideal_sectors,
        show: times },
      { title: "Coverage", value: (kernel) => kernel.coverage, show: percent },
    ], 0);
    kernelRows = table.lines;
    return element("section", element("h2", "Kernels"), table.node);
  }

  const any = data.kernels.length > 0;
  document.title = `${data.path}: cltrail report`;
  document.getElementById("report").append(element("div",
    element("header", element("h1", "cltrail ", element("span.muted", data.path)),
      element("p", withCode(data.summary)),
      data.untraced.map(({ kernel, launches, reason }) =>
        element("p.warn", `Untraced: ${count(launches)} \u00d7 ${kernel} (${reason})`)),
      element("p.lines", data.time.trim()),
      any && element("p.muted", withCode(`Model ${data.basis}`))),
    any && findingSection(), data.kernels.length > 1 && kernelList(), any && kernelSection));
  if (any)
    showKernel(data.findings.length ? data.kernels[data.findings[0].kernel_index]
                                    : data.kernels.reduce((a, b) => (b.cost > a.cost ? b : a)));
})();
