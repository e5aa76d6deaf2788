// Reads the data that lib/Support/Page puts in a page.

/** Undoes Page::addColumn. */
function decodeColumn(bytes, { offset, length, planes, least, rising, wide }) {
  const values = new (wide ? Float64Array : Int32Array)(length).fill(least);
  for (let plane = 0; plane < planes; plane++) {
    const first = offset + plane * length, scale = 256 ** plane;
    for (let i = 0; i < length; i++) values[i] += bytes[first + i] * scale;
  }
  for (let i = 1; rising && i < length; i++) values[i] += values[i - 1];
  return values;
}

async function readBytes() {
  const holder = document.getElementById("data");
  const text = atob(holder.textContent);
  holder.remove();
  const packed = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) packed[i] = text.charCodeAt(i);
  const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

/** Returns `facts`, and `column(name)`, which decodes an array when it is first asked for. */
export async function loadData() {
  const bytes = await readBytes();
  const lineEnd = bytes.indexOf("\n".charCodeAt(0));
  const { facts, columns } = JSON.parse(new TextDecoder().decode(bytes.subarray(0, lineEnd)));
  const body = bytes.subarray(lineEnd + 1);
  const column = (name) => columns[name].values ??= decodeColumn(body, columns[name]);
  return { facts, column };
}
