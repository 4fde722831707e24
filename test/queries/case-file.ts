const ESCAPES = { n: "\n", r: "\r", t: "\t", 0: "\0" };

/** Expands JavaScript's string escapes, and a leading `*N `. */
function expand(text) {
  const [, times = 1, rest] = /^(?:\*(\d+) )?(.*)$/s.exec(text);
  const once = rest.replace(/\\(?:x(\w\w)|u(\w{4})|u\{(\w+)\}|(.))/g, (_, byte, unit, point, letter) =>
    letter ? (ESCAPES[letter] ?? letter) : String.fromCodePoint(Number.parseInt(byte ?? unit ?? point, 16)),
  );
  return once.repeat(Number(times));
}

const success = () => ({ status: 0, stdout: "", stderr: [], caret: [] });

function addToStep(step, line) {
  const outcome = step.outcomes.at(-1);
  const failure = /^! (\d+)(?: (.+))?$/.exec(line);
  if (line === "or") step.outcomes.push(success());
  else if (line.startsWith("| ")) outcome.caret.push(line.slice(2));
  else if (line.startsWith("> ")) outcome.stdout += expand(line.slice(2));
  else if (!failure) outcome.stdout += `${line}\n`;
  else {
    outcome.status = Number(failure[1]);
    if (failure[2]) outcome.stderr.push(failure[2]);
  }
}

function parseParagraph(lines, place) {
  const files = {};
  const steps = [];
  for (const line of lines) {
    const file = /^< (\S+) ?(.*)$/.exec(line);
    if (line.startsWith("$ ")) steps.push({ command: line.slice(2), outcomes: [success()] });
    else if (steps.length > 0) addToStep(steps.at(-1), line);
    else if (file) files[file[1]] = (files[file[1]] ?? "") + expand(file[2]);
    else if (!line.startsWith("# ")) throw new Error(`${place}: expected a comment, a file or a command: ${line}`);
  }
  if (!lines[0].startsWith("# ")) throw new Error(`${place}: a case starts with a comment`);
  return { title: `${place} ${lines[0].slice(2)}`, files, steps };
}

/** Reads the cases of one file, in the form that README.md describes. */
export function parseCases(text, name) {
  const cases = [];
  const sharedFiles = {};
  for (const { 0: paragraph, index } of text.matchAll(/(?:.+\n?)+/g)) {
    const lineNumber = text.slice(0, index).split("\n").length;
    const parsed = parseParagraph(paragraph.replace(/\n$/, "").split("\n"), `${name}:${lineNumber}`);
    if (parsed.steps.length === 0) Object.assign(sharedFiles, parsed.files);
    else cases.push({ ...parsed, files: { ...sharedFiles, ...parsed.files } });
  }
  return cases;
}
