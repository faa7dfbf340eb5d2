// The page's words for what the API calls otherwise.

export const VIEWS = { template: "Flat card", scan: "Scan", mobile: "Phone photo" };
export const DIRECTIONS = [["attack", "an attack"], ["bona-fide", "a genuine document"]];
export const ATTACKS = {
  "inpaint-rewrite": "A value erased and rewritten",
  "crop-replace": "A value pasted from another card",
  "copy-move": "Text copied within the card",
  "portrait-swap": "Another person's portrait",
  "portrait-morph": "Two faces blended",
  "crafted-template": "A card made from a blank",
  print: "A paper copy",
  screen: "A picture on a screen",
};

// The service words its messages for the command line too. These are the controls that its options stand for.
export const LABELS = {
  header: "Key",
  timeout: "Time limit, seconds",
  rate: "Requests a second",
  field: "Form field of the image",
  score_path: "Where the score is",
  score_range: "Lowest and highest score",
  threshold: "Threshold",
  higher_means: "A higher score means",
  size: "Image size",
  mean: "Mean",
  std: "Standard deviation",
  output: "It gives",
  output_name: "Output's name",
  column: "Score's position",
  encoding: "Encoding",
  sheet: "Sheet",
  date_order: "03/04/1990 is",
  key: "Images and labels",
  request: "Other keys of the request",
};
const OPTION = /--([a-z][a-z-]+)/g;
const PHRASES = [
  [/(: |give )--higher-means attack,? or --higher-means bona-fide/, (_, lead) => `${lead === ": " ? ";" : ""} choose under --higher-means`],
  [/name one with --only/, "upload the samples of one of these alone"],
  [/; start `specimen worker[^`]*`/, "; ask the service's operator to start one"],
  [/add one with `specimen fonts add`/, "ask the service's operator to add one"],
  [/(\S+) has no (\w+) view, and every class must get the same views; ask only for the view (.*)/,
    (_, kind, wrong, right) => `${kind} cannot be shown as a ${viewName(wrong)}, and genuine documents must get the same views; ` +
      `under Views, choose only ${right.split(" or ").map(viewName).join(" or ")}`],
  [/the shares of the attacks add up to more than 1/, "the attacks add up to more than 100%"],
  [/^(Input|String|Value|List) should/, "this should"],
  [/^Field required/, "this is needed"],
  [/^the request has faults.*/, ""],
  [OPTION, (_, name) => `“${LABELS[name.replaceAll("-", "_")] ?? name.replaceAll("-", " ")}”`],
];

export const viewName = (view) => (VIEWS[view] ?? view).toLowerCase();
export const capital = (text) => text.replace(/^./, (first) => first.toUpperCase());
export const titled = (name) => capital(name.replaceAll("_", " "));

// The names of the controls that a message asks to change.
export const optionsIn = (message) => [...message.matchAll(OPTION)].map(([, name]) => name.replaceAll("-", "_"));

export function plain(message) {
  const text = PHRASES.reduce((so, [pattern, said]) => so.replace(pattern, said), message).trim();
  // A name keeps its small letter.
  return (/^\S*[-_.@\d]\S|^\S+ gave |\.\w+ has /.test(text) ? text : capital(text)).replace(/[^.?]$/, "$&.");
}

export const bare = (reference) => reference?.split("@")[0];
export const namesOf = (references) => [references ?? []].flat().map(bare).join(", ");
export const shortVersion = (reference) => reference.split("@").at(-1).slice(0, 6);
export const figure = (number) => number.toLocaleString("en");
export const counted = (count, noun) => `${figure(count)} ${noun}${count === 1 ? "" : "s"}`;
export const percent = (rate) => (rate == null ? "–" : `${(100 * rate).toFixed(1)}%`);
export const rounded = (number) => String(Number(number.toPrecision(4)));
export const when = (moment) => new Date(moment).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
export const some = (names, most = 3) => (names.length > most + 1 ? `${names.slice(0, most).join(", ")} and ${names.length - most} more` : names.join(", "));
