// What the pages that can be filed have in common: no script, and nothing fetched from anywhere.
import { printable } from "../output.js";

const STYLE = `
body { font: 15px/1.45 system-ui, sans-serif; color: #1b1f24; max-width: 72rem; margin: 2rem auto; padding: 0 1rem; }
h2 { margin: 2rem 0 .25rem; font-size: 1.15rem; }
.verdict { padding: .75rem 1rem; border-left: 5px solid; font-weight: 600; }
.found { border-color: #b3261e; background: #fceeee; }
.partial { border-color: #9a6700; background: #fff8e1; }
.clean { border-color: #1a7f37; background: #edf8f0; }
footer, .note { color: #57606a; }
table { border-collapse: collapse; width: 100%; }
th, td { text-align: left; vertical-align: top; padding: .45rem .6rem; border-bottom: 1px solid #d0d7de; }
tr { break-inside: avoid; }
footer { margin-top: 2.5rem; font-size: .85rem; }
@media print { body { margin: 0; font-size: 10pt; } }
`;

export function escaped(text: string): string {
  return printable(text).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

/** `title` is text, and `body` is markup. */
export function page({ title, style, body }: { title: string; style: string; body: string }): string {
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>${escaped(title)}</title>
<style>${STYLE}${style}</style>
</head>
<body>
${body}
</body>
</html>`;
}
