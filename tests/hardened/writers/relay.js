// Sends each line of stdin through the Node package, as writer.bash describes.
'use strict';
const fs = require('node:fs');
const Redis = require('ioredis');
const { protect } = require('../../../bindings/node');

const port = Number(process.env.CLUSTER_PORT);
const connect = () => protect(
  port ? new Redis.Cluster([{ host: '127.0.0.1', port }]) : new Redis({ path: 'main.sock' }), 'policy.json');

async function main() {
  let client = await connect();
  let transaction = null;
  for (const line of fs.readFileSync(0, 'utf8').trimEnd().split('\n')) {
    const [name, ...words] = line.match(/"[^"]*"|\S+/g).map((word) => word.replaceAll('"', ''));
    let reply = 'OK';
    try {
      if (name === 'POLICY') {
        fs.copyFileSync(words[0], 'policy.json');
        await client.quit();
        client = await connect();
      } else if (name === 'MULTI') {
        transaction = client.multi();
      } else if (name === 'EXEC') {
        const queued = transaction;
        transaction = null;
        for (const [error] of await queued.exec()) if (error) throw error;
      } else if (transaction) {
        transaction[name.toLowerCase()](...words);
      } else {
        reply = await client[name.toLowerCase()](...words);
      }
    } catch (error) {
      reply = `ERROR ${error.message}`;
    }
    console.log(String(reply));
  }
  await client.quit();
}

main();
