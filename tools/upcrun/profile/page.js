/* Draws `profile`. Names reach the page only as text nodes and titles, never as markup. Times are
 * in nanoseconds, and a sum is [count, time or bytes]. */

const COUNT = 0, AMOUNT = 1, ROWS_SHOWN = 5;
const COLOURS = {
    "barrier": "#d9622b", "collective": "#e9a820", "lock": "#a8326e", "semaphore": "#d98cb3",
    "monitor": "#7451a6", "lazy cell": "#2a9468", "job-wide cell": "#86c5a0", "thread": "#8a6d4b",
    "network": "#3d4a5c", "read": "#7fb5e6", "write": "#1b9aa0", "atomic": "#2f6fb7",
    "round trip": "#c0262d", "not waiting": "#e3e7ec",
};
const kinds = profile.activities.map((name, index) => ({name, index}));
const waitKinds = kinds.slice(0, profile.waitKinds);
const accessKinds = kinds.slice(profile.waitKinds, -1), tripKind = kinds[kinds.length - 1];

/* The program's own terms */

const capital = word => word[0].toUpperCase() + word.slice(1);
const RANK = profile.rankTerm, THREADS = profile.threadsTerm;

/* The markup has the C API's. It must have nothing of the program's yet. */
function rewordMarkup() {
    const terms = {rank: RANK, ranks: RANK + "s", threads: THREADS, Threads: capital(THREADS)};
    for (const element of document.querySelectorAll("h2, p.quiet"))
        for (const node of element.childNodes)
            if (node.nodeType === Node.TEXT_NODE)
                node.data = node.data.replace(/\b(ranks?|[Tt]hreads)\b/g, word => terms[word]);
}

/* Numbers */

const sum = (list, of = x => x) => list.reduce((total, each) => total + of(each), 0);
const most = (list, of = x => x) => list.reduce((best, each) => Math.max(best, of(each)), 0);
const descending = (list, of) => [...list].sort((a, b) => of(b) - of(a));

function scaled(value, units) {
    for (; value >= 999.5 && units.length > 1; value /= 1000)
        units = units.slice(1);
    return (value < 999.5 ? Number(value.toPrecision(3)) : Math.round(value)) + units[0];
}
const time = ns => scaled(ns, [" ns", " µs", " ms", " s"]);
const count = n => scaled(n, ["", " k", " M", " G", " T"]);
const bytes = n => scaled(n, [" B", " kB", " MB", " GB", " TB"]);
const exact = n => n.toLocaleString("en");
const plural = (n, noun) => `${exact(n)} ${noun}${n === 1 ? "" : "s"}`;

function percent(part, whole) {
    const share = whole > 0 ? 100 * part / whole : 0;
    return share > 0 && share < 1 ? "<1%" : Math.round(share) + "%";
}

/* Elements */

/* `kind` is a tag, and perhaps a dot and a class. */
function make(kind, children = [], {title, ...style} = {}) {
    const [tag, className] = kind.split(".");
    const element = Object.assign(document.createElement(tag), className && {className},
                                  title && {title});
    Object.assign(element.style, style);
    for (const child of [children].flat())
        element.append(child);
    return element;
}

const fill = (id, ...children) => document.getElementById(id).replaceChildren(...children.flat());
const none = text => make("p", text);

/* Each part is {name, value, title}. */
function bar(parts, whole, style) {
    return make("div.bar", parts.filter(part => part.value > 0).map(part => make("div", [], {
        width: 100 * part.value / whole + "%", background: COLOURS[part.name], title: part.title,
    })), style);
}

function legend(names) {
    return make("div.legend", make("small", names.flatMap(name =>
        [make("i", [], {background: COLOURS[name]}), name])));
}

function firstRows(rows, shown = ROWS_SHOWN) {
    const rest = rows.slice(shown);
    const more = make("details", [make("summary", `${rest.length} more`), ...rest]);
    return [...rows.slice(0, shown), ...(rest.length ? [more] : [])];
}

/* Source lines */

const costOf = (line, among, field) => sum(among, kind => line.sums[kind.index][field]);
const shortName = line => line.name.slice(line.name.lastIndexOf("/") + 1);

function drawLines(id, among, field, show, showOther, candidates = profile.lines) {
    const cost = line => costOf(line, among, field);
    const lines = descending(candidates.filter(cost), cost), total = sum(lines, cost);
    const routines = line => among === waitKinds ? line.waitsIn : line.accessesIn;
    const context = line => [line.within, routines(line)].filter(Boolean).join(": ");
    const rows = lines.map(line => make("div.row", [
        make("div", [make("code.place", make("bdi", shortName(line))), " ",
                     make("small", context(line) && make("bdi", context(line)))],
             {title: [line.name, plural(line.samples, "sample"),
                      line.awaited && `waits ${line.awaited}`].filter(Boolean).join("\n")}),
        bar(among.map(({name, index}) => ({
            name, value: line.sums[index][field],
            title: `${name}: ${show(line.sums[index][field])}`,
        })), cost(lines[0])),
        make("div", [show(cost(line)), " ", make("small", percent(cost(line), total))]),
        make("code", line.source, {title: line.source}),
        make("small", showOther(costOf(line, among, 1 - field))),
    ]));
    const used = among.filter(kind => lines.some(line => line.sums[kind.index][field]));
    fill(id, rows.length ? [legend(used.map(kind => kind.name)), ...firstRows(rows)]
                         : none("None."));
}

const tripLines = descending(profile.lines.filter(line => line.paysRoundTrips),
                             line => line.sums[tripKind.index][AMOUNT]);

function drawRoundTrips() {
    if (tripLines.length === 0)
        return document.getElementById("trips-card").remove();
    fill("trip-totals", `${plural(profile.roundTrips, "trip")} took ` +
                        `${time(profile.roundTripTime)}, summed over all ${RANK}s. ${profile.tripAdvice}`);
    drawLines("trips", [tripKind], AMOUNT, time, n => count(n) + " trips", tripLines);
}

/* Ranks, in the groups of the traffic map */

const groupCount = profile.traffic.length;
const plotHeight = Math.min(Math.max(groupCount, 4) * 36, groupCount > 64 ? 384 : 320) + "px";

function groupName(group) {
    const first = group * profile.groupSize;
    const last = Math.min(first + profile.groupSize, profile.rankCount) - 1;
    return first === last ? `${RANK} ${first}` : `${RANK}s ${first}–${last}`;
}

function groupLabels(kind, style) {
    const step = groupCount <= 16 ? 1 : 2 ** Math.ceil(Math.log2(groupCount / 8));
    return make(kind, profile.traffic.map((_, group) =>
        make("small", group % step ? "" : String(group * profile.groupSize))), style);
}

/* The mean waits of a group's ranks, as the parts of a bar. */
function waitsOf(ranks, group) {
    return waitKinds.map(({name, index}) => {
        const value = sum(ranks, rank => rank.waits[index]) / ranks.length;
        return {name, value, title: `${groupName(group)}, ${name}: ${time(value)}`};
    });
}

function drawRanks() {
    const groups = profile.traffic.map(() => []);
    for (const rank of profile.ranks)
        groups[Math.floor(rank.rank / profile.groupSize)].push(rank);
    const whole = Math.max(profile.length, most(profile.ranks, rank => sum(rank.waits)));
    const gap = groupCount > 64 ? 0 : groupCount > 16 ? "1px" : "4px";
    const bars = groups.map((ranks, group) => ranks.length === 0
        ? make("small", groupCount <= 16 ? "no record" : "")
        : bar(waitsOf(ranks, group), whole, {title: `${groupName(group)} on ${ranks[0].host}`,
                                             alignItems: "stretch", paddingBottom: gap}));
    const figures = groupCount > 16 ? [] : groups.map((ranks, group) =>
        make("small", ranks.length ? time(waitsOf(ranks, group)[0].value) : ""));
    const axis = [0, whole / 2, whole].map(ns => make("span", ns ? time(ns) : "0"));
    const names = waitKinds.filter(kind => profile.ranks.some(rank => rank.waits[kind.index]))
                           .map(kind => kind.name);
    fill("ranks",
         make("div.plot", [groupLabels("div.lanes", {height: plotHeight}),
                           make("div.lanes", bars, {height: plotHeight}),
                           make("div.lanes", figures), make("div"), make("small.axis", axis),
                           make("small", figures.length ? "at barriers" : "")],
              {gridTemplateColumns: "auto minmax(0, 1fr) auto"}),
         legend(whole > profile.length ? names : [...names, "not waiting"]));
}

function drawTraffic(field, show) {
    const largest = most(profile.traffic, row => most(row, cell => cell[field]));
    if (largest === 0)
        return fill("traffic", none(`No ${RANK} accessed another's memory.`));
    const shade = share => `hsl(212 62% ${88 - 62 * share}%)`;
    const cells = profile.traffic.flatMap((row, from) => row.map((cell, to) => {
        const share = cell[field] / largest;
        return make("div", groupCount <= 8 && share ? show(cell[field]) : "", {
            background: share ? shade(share) : "", color: share > 0.5 ? "white" : "",
            title: `${groupName(from)} → ${groupName(to)}: ${exact(cell[COUNT])} accesses, ` +
                   `${exact(cell[AMOUNT])} bytes`,
        });
    }));
    const ramp = make("i.ramp", [],
                      {background: `linear-gradient(to right, ${shade(0)}, ${shade(1)})`});
    fill("traffic",
         make("div.plot", [groupLabels("div.lanes", {height: plotHeight}),
                           make("div.cells", cells, {height: plotHeight,
                               gridTemplateColumns: `repeat(${groupCount}, minmax(0, 1fr))`}),
                           make("div"), groupLabels("div.ticks")]),
         make("div.legend", make("small", ["few", ramp, show(largest), "; white is none"])));
}

function showAccesses(field) {
    const accesses = n => count(n) + (n === 1 ? " access" : " accesses");
    drawLines("accessing", accessKinds, field, [count, bytes][field], [bytes, accesses][field]);
    drawTraffic(field, [count, bytes][field]);
    for (const holder of document.querySelectorAll(".switch")) {
        holder.replaceChildren(...["accesses", "bytes"].map((name, its) => Object.assign(
            make("button", name), {ariaPressed: its === field, onclick: () => showAccesses(its)})));
    }
}

/* The smaller cards */

const typeName = tag => !tag.startsWith("UPL_") ? tag
    : tag.slice("UPL_".length).toLowerCase().replace("ptr", "pointer")
         .replace(/^i(\d+)/, "int$1_t").replace(/^u(\d+)/, "uint$1_t");

function drawAtomics() {
    const all = descending(profile.atomics, each => each.count);
    const rows = all.map(each => make("div.row", [
        make("code", [make("b", each.op), " ", typeName(each.type)]),
        bar([{name: "atomic", value: each.count}], all[0].count),
        make("div", exact(each.count)),
    ]));
    fill("atomics", rows.length ? firstRows(rows, 8) : none("None."));
    const domains = profile.domains.map(each => make("p.quiet", [
        "By the ", make("b", each.mechanism),
        `: ${profile.hasFixedDomains ? "" : "the domain of "}${typeName(each.type)} with ${each.ops}`,
    ]));
    fill("domains", firstRows(domains, 6));
}

function fullness(name, {tenths, used, capacity}, show) {
    const total = sum(tenths);
    return total === 0 ? [] : [
        make("div", `${name}: ${percent(used / total, capacity)} full on average`),
        make("div.quiet", `${exact(total)} were sent; one can hold ${show(capacity)}`),
        make("div.columns", tenths.map((n, i) => make("div", [], {
            height: 100 * n / most(tenths) + "%",
            title: `${10 * i}–${10 * i + 10}% full: ${exact(n)}`,
        }))),
        make("p.axis", ["empty", "full"].map(word => make("small", word))),
    ];
}

function drawBuffers() {
    const parts = [...fullness("Batches between hosts", profile.batches, bytes),
                   ...fullness("Queues of atomics", profile.queues, count)];
    if (profile.heldBack > 0)
        parts.push(none(`Senders waited for room ${plural(profile.heldBack, "time")}.`));
    fill("buffers", parts.length ? parts : none("Nothing was buffered."));
}

function drawLazy() {
    const counters = Object.entries(profile.lazy);
    const rows = counters.map(([name, value]) =>
        make("tr", [make("td", name.replace("_", " ")), make("td", exact(value))]));
    fill("lazy", counters.some(([, value]) => value) ? make("table", rows)
                                                   : none("None were used."));
}

function drawThreads() {
    const threads = descending(profile.threads, thread => thread.waited);
    if (new Set(threads.map(thread => thread.rank)).size === threads.length)
        return document.getElementById("threads-card").remove();
    fill("threads", firstRows(threads.slice(0, 256).map(thread => make("div.row", [
        make("div", [make("code", thread.name), " ",
                     make("small", `${RANK} ${thread.rank}, ` +
                                   `${count(thread.accesses)} remote accesses`)]),
        make("div.bar", make("div", [], {width: 100 * thread.waited / threads[0].waited + "%",
                                         background: "#8793a3"})),
        make("div", time(thread.waited)),
    ]))));
}

/* The top */

const meanWait = index => sum(profile.ranks, rank => rank.waits[index]) / profile.ranks.length;
const waited = sum(waitKinds, kind => meanWait(kind.index));

const WAITS = {
    "barrier": "at barriers", "collective": "in collectives", "lock": "for locks",
    "semaphore": "for semaphores", "monitor": "for monitors", "lazy cell": "for lazy cells",
    "job-wide cell": "for job-wide lazy cells", "thread": "for threads",
    "network": "for other hosts' answers",
};

function finding() {
    if (tripLines.length > 0 && profile.roundTripTime / profile.ranks.length > profile.length / 20)
        return [`${capital(RANK)}s wait for `, make("b", "a round trip for each element"),
                ", above all at ", make("b", make("bdi", shortName(tripLines[0]))), "."];
    if (waited < profile.length / 20)
        return [`${capital(RANK)}s hardly wait: the time goes on computing and on accesses.`];
    const [kind] = descending(waitKinds, each => meanWait(each.index));
    const [line] = descending(profile.lines, each => each.sums[kind.index][AMOUNT]);
    const words = [`${capital(RANK)}s wait longest `, make("b", WAITS[kind.name])];
    if (line)
        words.push(", above all at ", make("b", make("bdi", shortName(line))));
    const [least] = descending(profile.ranks, rank => -rank.waits[kind.index]);
    if (kind.name === "barrier" && least.waits[kind.index] < meanWait(kind.index) / 2)
        words.push(". ", make("b", `${capital(RANK)} ${least.rank}`),
                   " waits least: the others wait for it");
    return [...words, "."];
}

function drawTop() {
    const atomics = sum(profile.atomics, each => each.count);
    const tile = (name, figure, detail, title) =>
        make("div", [make("small", name), make("b", figure), make("small", detail)], {title});
    document.title = `${profile.program}: Upland profile`;
    fill("program", profile.program);
    fill("shape", `${plural(profile.rankCount, RANK)} on ${plural(profile.hostCount, "host")}`);
    fill("finding", finding());
    fill("notes", profile.notes.map(none));
    fill("totals",
         tile("Run time", time(profile.length), `from ${profile.beginning} to the end`),
         waited > profile.length
             ? tile("Waiting", time(waited), `a ${RANK}, summed over its ${THREADS}`)
             : tile("Waiting", percent(waited, profile.length), `${time(waited)} a ${RANK}`),
         tile("Remote accesses", count(profile.accesses), `moving ${bytes(profile.bytes)}`,
              exact(profile.accesses)),
         tile("Atomics", count(atomics),
              profile.cardAtomics > 0 ? `${count(profile.cardAtomics)} by the card` : "local and remote",
              exact(atomics)));
}

rewordMarkup();
drawTop();
drawRoundTrips();
drawLines("waiting", waitKinds, AMOUNT, ns => time(ns / profile.ranks.length),
          n => count(n) + (n === 1 ? " wait" : " waits"));
showAccesses(COUNT);
drawRanks();
drawAtomics();
drawBuffers();
drawLazy();
drawThreads();
