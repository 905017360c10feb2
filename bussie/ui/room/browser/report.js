// The report's form, and its preview.

import { button, capital, checkbox, choices, disclosure, labelled, select } from "./controls.js";
import { h } from "./dom.js";
import { examination, showScan } from "./selection.js";
import { command, download, edit, field, inTurn, set, store } from "./store.js";

export function reportPanel() {
  const { report } = examination();
  return h("div.report", {}, h("div.form", {}, h("div.fields", {}, form(report)), signing(report)), preview(report));
}

function form({ entries, usual, breasts, openPoints }) {
  const write = (name) => (value) => edit("write", { [name]: value });
  const text = (name, label, rows = 1) =>
    h("label.above", { key: name }, label, h("textarea", { rows, maxlength: 4000, ...field(name, entries[name] ?? usual[name], "write", (own) => ({ [name]: own })) }));
  const assess = (side) => (category) => write("categories")({ ...entries.categories, [side]: category });
  const options = [["1", "1: negative"], ["2", "2", "Benign"], ["0", "0", "Incomplete"]];
  const point = ([words, scanId]) => h("li", { key: words }, scanId ? button(words, () => showScan(scanId, { tab: "findings" }), { class: "link" }) : words);
  return [
    breasts.map(({ side, category, isFromFindings }) =>
      h("div.labelled", { key: side }, h("span", {}, `${capital(side)} breast`), isFromFindings ? h("b", {}, `BI-RADS ${category}`) : choices(`${capital(side)} breast`, category, options, assess(side), { canClear: true })),
    ),
    text("indication", "Indication"),
    labelled("Composition", select("Tissue composition", entries.composition, store.state.lexicon.compositions, write("composition"))),
    text("axilla", "Axilla"),
    text("management", "Management", 2),
    entries.management !== usual.management && button("Use the usual management", () => write("management")(null), { class: "link" }),
    disclosure("Comparison, technique, other findings", text("comparison", "Comparison"), text("technique", "Technique"), text("other_findings", "Other findings", 2)),
    checkbox("Add the model's results at the end", entries.with_model, write("with_model")),
    openPoints.length > 0 && !examination().isSigned && h("div.warning", { key: "points" }, h("b", {}, "Before signing"), h("ul", {}, openPoints.map(point))),
  ];
}

function signing(report) {
  const { isSigned } = examination();
  function onsubmit(event) {
    event.preventDefault();
    const values = { key: examination().key, physician: event.target.elements.physician.value };
    inTurn(() => (examination().report.openPoints.length ? set({ signing: values }) : void command("sign", values)));
  }
  const name = field("physician", report.entries.physician, "write", (physician) => ({ physician }));
  const sign = isSigned ? "Signed" : report.version > 1 ? `Sign version ${report.version}` : "Sign";
  const copy = () => inTurn(() => navigator.clipboard.writeText(examination().report.text)).then((isDone) => isDone && set({ copied: examination().report.text }));
  return h(
    "div.signing",
    {},
    h("form.row", { onsubmit }, h("input.grow", { name: "physician", required: true, maxlength: 200, placeholder: "Physician's name", "aria-label": "Physician's name", autocomplete: "off", ...name }), h("button.primary", { disabled: isSigned }, sign)),
    h(
      "div.row.wrap",
      {},
      button("Download PDF", () => download("pdf"), { class: isSigned && "primary" }),
      report.hasStudy && button("DICOM", () => download("dicom"), { title: "The findings, the outlines and the PDF, in the scans' own study" }),
      button(store.copied === report.text ? "Copied" : "Copy text", copy, { key: "copy" }),
    ),
    report.hasStudy && report.pacs && pacs(report.pacs, isSigned),
  );
}

export function signingDialog(values) {
  const sign = () => (set({ signing: null }), command("sign", values));
  return h(
    "div.backdrop",
    {},
    h(
      "div.card",
      { role: "alertdialog", "aria-label": "Open points" },
      h("b", {}, "These still need a look"),
      h("ul.points", {}, examination().report.openPoints.map(([words]) => h("li", {}, words))),
      h("div.row", {}, button("Go back", () => set({ signing: null }), { class: "primary", autofocus: true }), button("Sign anyway", sign)),
    ),
  );
}

function pacs({ fault, outcomes, version, isCurrent }, isSigned) {
  const has = (wanted) => outcomes.some(([, state]) => state === wanted);
  const text = isCurrent && has("failed") ? "Send the failed ones again" : "Send to PACS";
  const disabled = !!fault || !isSigned || has("waiting") || (isCurrent && !has("failed"));
  const words = { waiting: "sending…", stored: "stored", failed: "failed." };
  return h(
    "div.pacs",
    {},
    button(text, () => edit("send"), { key: "send", disabled, title: !isSigned && "Sign the report first" }),
    fault && h("p.warning", {}, fault),
    outcomes.map(([name, state, cause]) => h("p", { key: name, class: state === "failed" ? "failed" : "quiet" }, `${name}, version ${version}: ${words[state]} ${cause}`)),
  );
}

function preview({ identity, sections, signature, modelSection }) {
  const section = ([heading, paragraphs]) => [h("h4", {}, heading), paragraphs.map(([text, lead]) => h("p", {}, lead && h("b", {}, `${lead} `), text))];
  return h(
    "article.preview",
    { "aria-label": "Preview of the report" },
    h("h3", {}, "Breast ultrasound report", !examination().isSigned && h("span.failed", {}, " · DRAFT")),
    identity.map(([name, value]) => h("p.identity", {}, h("span", {}, `${name}: `), value)),
    sections.map(section),
    h("p.signature", {}, signature),
    modelSection && h("div.model", {}, section(modelSection)),
  );
}
