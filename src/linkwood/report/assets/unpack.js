// Reads what packing.py wrote: gzip of a length, JSON, and the arrays that the JSON points to.

const ARRAY_TYPES = {
  uint8: Uint8Array,
  uint16: Uint16Array,
  int32: Int32Array,
  float64: Float64Array,
};

async function unpack(base64) {
  const binary = atob(base64);
  const packed = new Uint8Array(binary.length);
  for (let i = 0; i < packed.length; i++) packed[i] = binary.charCodeAt(i);
  const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"));
  const buffer = await new Response(stream).arrayBuffer();
  const length = new DataView(buffer).getUint32(0, true);
  const json = new TextDecoder().decode(new Uint8Array(buffer, 4, length));
  return withArrays(JSON.parse(json), buffer, 4 + length);
}

function withArrays(value, buffer, start) {
  if (value?.constructor !== Object) return value;
  if (value.dtype) {
    return new ARRAY_TYPES[value.dtype](buffer.slice(start + value.from, start + value.to));
  }
  for (const key in value) value[key] = withArrays(value[key], buffer, start);
  return value;
}
