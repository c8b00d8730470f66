// The run's results, and how numbers and lists are worded.
"use strict";

const results = { parsed: new Map() };

function readResults() {
  Object.assign(results, JSON.parse(document.getElementById("data").textContent));
}

/** The fields of each line of our own CSV, less the apostrophe that guards spreadsheets. */
function csvLines(text) {
  const lines = [[]];
  for (const [, quoted, plain, end] of text.matchAll(/(?:"((?:[^"]|"")*)"|([^,\n]*))([,\n])/gy)) {
    const field = plain ?? quoted.replaceAll('""', '"');
    lines.at(-1).push(field.replace(/^'(?=[' \n]*[=+\-@\t\r])/, ""));
    if (end === "\n") lines.push([]);
  }
  return lines.slice(0, -1);
}

/** A table's lines, with the header first. None if the run wrote no such table. */
function lines(file) {
  if (!results.parsed.has(file)) results.parsed.set(file, csvLines(results.tables[file] ?? ""));
  return results.parsed.get(file);
}

/** A table's rows as objects. Every field is text, so that a name such as 007 stays as it is. */
function rows(file) {
  const [header, ...body] = lines(file);
  return body.map((fields) => Object.fromEntries(header.map((title, i) => [title, fields[i]])));
}

const hasRows = (file) => lines(file).length > 1;
const hasColumn = (file, title) => lines(file)[0]?.includes(title) ?? false;
const number = (field) => (field === "" || field == null ? NaN : Number(field));
const numbers = (table, title) => table.map((row) => number(row[title]));
const distinct = (values) => [...new Set(values)];
const sum = (values) => values.reduce((total, value) => total + value, 0);
const falling = (items, size) => [...items].sort((a, b) => size(b) - size(a));
const positions = (names) => new Map(names.map((name, i) => [name, i]));

function mean(values) {
  const known = values.filter(Number.isFinite);
  return sum(known) / known.length;
}

function quantile(values, share) {
  const sorted = Float64Array.from(values.filter(Number.isFinite)).sort();
  return sorted[Math.round(share * (sorted.length - 1))];
}

function groupBy(items, key) {
  const groups = new Map();
  for (const item of items) {
    if (!groups.has(key(item))) groups.set(key(item), []);
    groups.get(key(item)).push(item);
  }
  return groups;
}

const count = (value) => Number(value).toLocaleString("en");
const counted = (value, noun) => `${count(value)} ${noun}${Number(value) === 1 ? "" : "s"}`;
const fixed = (value, digits = 2) => (Number.isFinite(number(value)) ? number(value).toFixed(digits) : "–");
const percent = (share) => `${fixed(100 * number(share), share > 0 && share < 0.1 ? 1 : 0)}\u00a0%`;

function someOf(phrases, most = 6) {
  const rest = phrases.length - most;
  return phrases.slice(0, most).join("; ") + (rest > 0 ? `; and ${count(rest)} more` : "");
}

/** A sentence that lists some findings, or nothing if there are none. */
const listed = (lead, phrases) => phrases.length > 0 && `${lead}: ${someOf(phrases)}.`;
