// Elements and numbers. What comes from the server only ever becomes text nodes.

export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

// It leaves equal text alone, so that a selection in it lasts.
export function setText(target, text) {
  if (target.textContent !== text) target.textContent = text;
}

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

export const count = (number) => (number < 1e5 ? number.toLocaleString("en") : compact.format(number));
export const rows = (number) => `${count(number)} ${number === 1 ? "row" : "rows"}`;
export const moment = (microseconds) => new Date(microseconds / 1000).toLocaleString("sv");

export function size(bytes) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"];
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), units.length - 1);
  return `${(bytes / 1024 ** power).toFixed(power > 0 ? 1 : 0)} ${units[power]}`;
}

export function duration(seconds) {
  if (seconds < 1) return `${(seconds * 1000).toFixed(seconds < 0.01 ? 1 : 0)} ms`;
  if (seconds < 120) return `${seconds.toFixed(1)} s`;
  return `${Math.floor(seconds / 60)} min ${Math.floor(seconds % 60)} s`;
}

function cell(column, value) {
  if (value === null) return "";
  return column.endsWith("_at") ? moment(value) : String(value);
}

export function table(records) {
  if (records.length === 0) return element("p", "empty", "There are none.");
  const columns = Object.keys(records[0]);
  const line = (tag, texts) => element("tr", "", ...texts.map((text) => element(tag, "", text)));
  const heading = line("th", columns.map((column) => column.replaceAll("_", " ")));
  const lines = records.map((record) => line("td", columns.map((key) => cell(key, record[key]))));
  return element("table", "", heading, ...lines);
}
