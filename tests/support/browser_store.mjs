// Applies each line's patch to the store that it names, and prints the rows that a list would draw.

import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";

// Through a data URL, since node would take a `.js` file outside a package for CommonJS.
const { storeOf } = await import(`data:text/javascript;base64,${readFileSync(process.argv[2], "base64")}`);

for await (const line of createInterface({ input: process.stdin })) {
  const [name, patch] = JSON.parse(line);
  const store = storeOf(name);
  console.log(JSON.stringify(store.apply(patch) && store.layout.keys.map((key) => store.byKey.get(key))));
}
