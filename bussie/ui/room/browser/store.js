// The server's state, what only this page knows, and the one queue between them.

import { save } from "./dom.js";

const TYPING_PAUSE_MS = 250;
const USUAL = { heat: false, opacity: 0.5, despeckle: false, outlines: true };

export const store = {
  state: null,
  settings: { ...USUAL, ...JSON.parse(localStorage.bussieView ?? "{}") },
  tab: "findings",
  frames: {},
  zooms: {},
  revealed: {},
  pending: 0,
  render() {},
};

class Unreachable extends Error {}

let connection;
let queue = Promise.resolve();
let isWatching = false;
let jumps;
const typed = new Map();
const pictures = new Map();

export function connect(data, render) {
  connection = data;
  store.render = render;
  return inTurn(() => ask("state"));
}

export function set(changes) {
  Object.assign(store, changes);
  store.render();
}

export function remember(changes) {
  localStorage.bussieView = JSON.stringify(Object.assign(store.settings, changes));
  store.render();
}

export async function request(path, options = {}) {
  const headers = { "X-Bussie-Key": connection.accessKey };
  const response = await fetch(`${connection.prefix}/${path}`, { ...options, headers }).catch(() => {
    throw new Unreachable("The server cannot be reached. Your work is kept there for 30 minutes.");
  });
  if (!response.ok) throw new Error((await response.json().catch(() => ({}))).error ?? "The server refused that.");
  return response;
}

async function ask(path, options) {
  const state = await (await request(path, options)).json();
  if (store.state && state.at < store.state.at) return;
  if (state.jumps !== jumps || state.examination?.key !== store.state?.examination?.key) {
    Object.assign(store, { scanId: state.shownScan, selected: null, tool: null, comparison: null, isPlaying: false });
    if (state.examination?.key !== store.state?.examination?.key) store.tab = "findings";
  }
  jumps = state.jumps;
  store.state = state;
  forgetPictures();
  store.render();
  watch();
}

async function watch() {
  if (isWatching) return;
  isWatching = true;
  while (store.state.isBusy || store.pending > 1 || store.working) {
    await ask(`state?after=${store.state.revision}`).catch(() => new Promise((go) => setTimeout(go, 2000)));
  }
  isWatching = false;
}

// Requests go one after another, and after whatever was typed: a download is never behind the form.
export function inTurn(work, working) {
  for (const entry of typed.values()) entry.send();
  store.pending += 1;
  queue = queue
    .then(() => {
      if (working) set({ working });
      if (working) watch();
      return work();
    })
    .then(
      () => true,
      (error) => ((store.message = error.message), false),
    )
    .finally(() => set({ pending: store.pending - 1, working: null }));
  return queue;
}

export function command(name, values = {}, working) {
  if (name !== "show") store.message = null;
  const sending = posted(name, values);
  return inTurn(() => untilReached(() => ask(...sending)), working);
}

const posted = (name, values, more) => [`command/${name}?id=${Math.random()}`, { method: "POST", body: JSON.stringify(values), ...more }];

// An edit waits out a lost connection, and those after it wait in their order.
async function untilReached(send) {
  for (;;) {
    try {
      return await send();
    } catch (error) {
      if (!(error instanceof Unreachable)) throw error;
      set({ working: "No connection to the server. Your edits are sent when it is back." });
      await new Promise((go) => setTimeout(go, 1000));
    }
  }
}

export const edit = (name, values, working) => command(name, { key: store.state.examination.key, ...values }, working);

// A text field's properties. It shows what was typed until the server has it.
export function field(id, value, name, valuesOf) {
  const key = store.state.examination.key;
  const own = `${key} ${id}`;
  return {
    key: own,
    value: typed.get(own)?.text ?? value ?? "",
    onblur: () => typed.get(own)?.send(),
    oninput({ target }) {
      clearTimeout(typed.get(own)?.timer);
      const entry = {
        text: target.value,
        sendOnLeaving: () => request(...posted(name, { key, ...valuesOf(entry.text) }, { keepalive: true })),
        async send() {
          entry.send = () => {};
          await command(name, { key, ...valuesOf(entry.text) });
          if (typed.get(own) === entry) typed.delete(own);
          store.render();
        },
      };
      entry.timer = setTimeout(() => entry.send(), TYPING_PAUSE_MS);
      typed.set(own, entry);
    },
  };
}

export function upload(files, into) {
  if (!files.length) return;
  if (files.reduce((sum, [file]) => sum + file.size, 0) > store.state.freeBytes) {
    return set({ message: "The files are over what a tab may hold. Close an examination, or open fewer." });
  }
  const body = new FormData();
  for (const [file, path] of files) body.append("files", file, path);
  store.message = null;
  inTurn(() => ask(into ? `upload?into=${into}` : "upload", { method: "POST", body }), "Opening the files…");
}

export function download(kind, key = store.state.examination.key) {
  return inTurn(async () => {
    const response = await request(`download/${kind}?key=${key}`);
    save(await response.blob(), response.headers.get("X-File-Name"));
    await ask("state");
  }, "Writing the file…");
}

// A picture's address in this page's memory, or nothing until it has come. One that `canWait` is
// not asked for while the picture of a scan is on its way.
export function picture(query, { canWait } = {}) {
  const path = `picture?${new URLSearchParams(query)}`;
  if (!pictures.has(path)) {
    if (canWait && [...pictures.values()].some((own) => own.isUrgent)) return;
    const entry = { key: query.key, isUrgent: query.kind === "scan" };
    pictures.set(path, entry);
    request(path)
      .then((response) => response.blob())
      .then((blob) => (entry.url = URL.createObjectURL(blob)))
      .catch(() => setTimeout(() => pictures.delete(path), 3000))
      .finally(() => ((entry.isUrgent = false), store.render()));
  }
  return pictures.get(path).url;
}

function forgetPictures() {
  for (const [path, { key, url }] of pictures) {
    if (!key || key.startsWith(store.state.examination?.key)) continue;
    URL.revokeObjectURL(url);
    pictures.delete(path);
  }
}

addEventListener("pagehide", () => typed.forEach((entry) => entry.sendOnLeaving()));
addEventListener("beforeunload", (event) => {
  if (typed.size || store.state?.examinations.some((own) => own.isUnsaved)) event.preventDefault();
});
