// @ts-check
// The HyperLogLog of bloom-filters, for `hllguard evaluate --counter 'node node_library.js'`.
const { createInterface } = require('node:readline')
const { HyperLogLog } = require('bloom-filters')

/** @type {{ update(element: string): void, count(): number }} */
let sketch

createInterface({ input: process.stdin }).on('line', (line) => {
  if (line.startsWith('new ')) sketch = new HyperLogLog(1024)
  else if (line.startsWith('add ')) sketch.update(line.slice('add '.length))
  else console.log(sketch.count())
})
