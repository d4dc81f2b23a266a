// A folder as a tar, so that the server reads its layout like any archive's. The files stay on disk until it is sent.

const BLOCK = 512;
const NAME_BYTES = 100;
const [FILE, LONG_NAME] = ["0", "L"];
const encoder = new TextEncoder();

export function tar(files, name) {
  const parts = files.flatMap(({ path, file }) => {
    const bytes = encoder.encode(path);
    const longName = bytes.length > NAME_BYTES ? entry(bytes, LONG_NAME, new Blob([bytes, "\0"])) : [];
    return [...longName, ...entry(bytes, FILE, file)];
  });
  return new File([...parts, new Uint8Array(2 * BLOCK)], name);
}

function entry(name, type, content) {
  const header = new Uint8Array(BLOCK);
  const write = (offset, text) => header.set(encoder.encode(text), offset);
  header.set(name.subarray(0, NAME_BYTES));
  write(124, content.size.toString(8).padStart(11, "0"));
  write(156, type);
  write(257, "ustar  ");
  write(148, " ".repeat(8)); // The checksum counts its own field as spaces.
  write(
    148,
    `${header
      .reduce((total, byte) => total + byte)
      .toString(8)
      .padStart(6, "0")}\0`,
  );
  return [header, content, new Uint8Array(-content.size & (BLOCK - 1))];
}
