// The file of people in Compose: it outlasts a reload, and is shown as the service reads it.

import { fault, fetched, posting } from "./api.js";
import { filePicker } from "./controls.js";
import { aside, h, put } from "./dom.js";
import { counted, plain } from "./words.js";

const [KEPT, LARGEST_KEPT, MOST_SHOWN] = ["draft:people-file", 2 ** 21, 200];

export async function keepPeople(file) {
  const copy = file.size <= LARGEST_KEPT && Array.from(new Uint8Array(await file.arrayBuffer()), (byte) => String.fromCharCode(byte));
  sessionStorage.setItem(KEPT, JSON.stringify({ name: file.name, at: file.lastModified, bytes: copy && btoa(copy.join("")) }));
}

export function peopleFile(onchoose) {
  const picker = filePicker("File of people", "metadata", {
    hint: "CSV, TSV, XLSX or JSON: a row for each person, or distributions.",
    keys: "rows",
    onchoose: ([file]) => (keepPeople(file), onchoose()),
  });
  const kept = JSON.parse(sessionStorage.getItem(KEPT));
  if (kept?.bytes) {
    const bytes = Uint8Array.from(atob(kept.bytes), (char) => char.charCodeAt(0));
    picker.hold(new File([bytes], kept.name, { lastModified: kept.at }), ", as it was when you chose it");
  } else if (kept) picker.hold(undefined, `Choose ${kept.name} again: it is too large to be kept here.`);
  const rows = h("div");
  let last = {};

  return {
    element: [picker.element, rows],
    async file() {
      const file = await picker.file();
      if (!file) throw fault("metadata", "choose a file");
      return file;
    },
    // Shows the first rows and the bad ones, each with its faults. Gives what the service found in the file.
    async show(metadata, { encoding, sheet }, errors, signal) {
      const bad = [...new Set(errors.map(({ row }) => row).filter(Boolean))];
      const query = new URLSearchParams(bad.slice(0, MOST_SHOWN).map((row) => ["row", row]));
      const what = JSON.stringify([encoding, sheet, bad]);
      if (last.metadata !== metadata || last.what !== what) {
        put(rows);
        const found = await fetched(`/v1/preview/rows?${query}`, { ...posting({ encoding, sheet }, { metadata }), signal })
          .catch((error) => (error.status === 413 ? { people: Infinity, rows: [] } : Promise.reject(error))); // its job checks it
        last = { metadata, what, found };
      }
      put(rows, last.found.rows.length > 0 && [aside(counted(last.found.people, "row"), bad.length > 0 && `, ${bad.length} with faults`, "."),
        rowTable(last.found, errors)]);
      return last.found;
    },
    clear: () => put(rows),
  };
}

function rowTable({ columns, rows }, errors) {
  const lines = rows.map(({ number, cells }) => {
    const own = errors.filter(({ row }) => row === number);
    const notes = own.map(({ column, message }) => h("div", {}, column && `${column}: `, plain(message)));
    return h("tbody", { class: own.length > 0 && "bad" },
      h("tr", {}, h("th", { scope: "row" }, number), columns.map((name) => h("td", {}, cells[name]))),
      own.length > 0 && h("tr", {}, h("td"), h("td", { colspan: columns.length }, notes)));
  });
  return h("div", { class: "lines", tabindex: 0, role: "region", "aria-label": "Rows of the file" },
    h("table", {}, h("thead", {}, h("tr", {}, ["Row", ...columns].map((name) => h("th", {}, name)))), lines));
}
