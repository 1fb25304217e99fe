// The HyperLogLog of bloom-filters, for `hllguard evaluate --counter 'node node_library.js'`.
'use strict';

const { createInterface } = require('node:readline');
// @ts-expect-error: the type checker runs without this package
const { HyperLogLog } = require('bloom-filters');

/** @type {{ update(element: string): void, count(): number }} */
let sketch;

createInterface({ input: process.stdin }).on('line', (line) => {
  if (line.startsWith('new ')) sketch = new HyperLogLog(1024);
  else if (line.startsWith('add ')) sketch.update(line.slice('add '.length));
  else console.log(sketch.count());
});
