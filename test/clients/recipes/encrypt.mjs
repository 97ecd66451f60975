// Given a key in hex and some IDs, prints their public IDs without the database's help.
import { Buffer } from 'node:buffer';
import { createCipheriv } from 'node:crypto';

const [key, ...ids] = process.argv.slice(2);
const cipher = createCipheriv('des-ede3-ecb', Buffer.from(key, 'hex'), null).setAutoPadding(false);

for (const id of ids) console.log(cipher.update(BigInt(id).toString(16).padStart(16, '0'), 'hex', 'hex'));
